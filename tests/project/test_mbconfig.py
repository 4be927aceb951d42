import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelbuilder.diagnostics import Error
from modelbuilder.jobs import projects
from modelbuilder.project.mbconfig import Mbconfig
from modelbuilder.project.settings import Settings
from tests.support import found, refused


def column(name, purpose="Feature", format="Single", categorical=False):
    return {"ColumnName": name, "ColumnPurpose": purpose, "ColumnDataFormat": format, "IsCategorical": categorical}


HOMES = {
    "Type": "TrainingConfig",
    "Version": 4,
    "Scenario": "Regression",
    "DataSource": {
        "Type": "TabularFile",
        "FilePath": "C:\\Users\\someone\\repo\\data\\homes.csv",
        "Delimiter": ".",
        "DecimalMarker": ".",
        "HasHeader": True,
        "ColumnProperties": [
            column("area", "Ignore"),
            column("city", format="String", categorical=True),
            column("price", "Label"),
        ],
    },
    "TrainingOption": {
        "Type": "RegressionTrainingOption",
        "TrainingTime": 45,
        "LabelColumn": "price",
        "OptimizeMetric": "MeanAbsoluteError",
        "AvailableTrainers": ["LGBM", "FASTTREE", "OLS"],
        "Tuner": "EciCostFrugal",
        "ValidationOption": {"Type": "TrainValidateSplitValidationOption", "SplitRatio": 0.1},
    },
    "RunHistory": {
        "MetricName": "RSquared",
        "Trials": [{"TrainerName": "Sdca", "Score": -0.2}, {"TrainerName": "FastTree", "Score": 0.9}, {"Score": "NaN"}],
    },
}
REVIEWS = {
    "TrainingConfigurationVersion": 0,
    "TrainingTime": 10,
    "Scenario": {"ScenarioType": "Classification"},
    "DataSource": {
        "DataSourceType": "TabularFile",
        "FileName": "D:\\sets\\reviews.txt",
        "Delimiter": "\t",
        "DecimalMarker": "\0",
        "HasHeader": False,
        "ColumnProperties": [column("col0", format="String"), column("col1", "Label", categorical=True)],
    },
}


def save(config, folder):
    path = folder / "Model.mbconfig"
    path.write_text(json.dumps(config), encoding="utf-8-sig")
    return path


def test_a_regression_brings_its_settings_data_and_score(job, data):
    path = save(HOMES, data.parents[1])
    before = path.read_bytes()
    answer = projects.import_mbconfig(job, path)
    assert answer.settings == Settings.model_validate(
        {
            "source": {"path": str(data)},
            "roles": {"label": "price"},
            "scenario": "regression",
            "columns": {"area": {"role": "ignore"}, "city": {"kind": "category"}},
            "validation": {"method": "holdout", "holdout_share": 0.1},
            "training": {"seconds": 45, "metric": "mae", "trainers": ["boosting"]},
        }
    )
    earlier = {"file": path.name, "metric": "RSquared", "score": 0.9, "trainer": "FastTree"}
    assert projects.create(job, None, **dict(answer)).imported == earlier
    found(job.diagnostics, "mbconfig-not-imported")
    left_behind = [each.message.split(" did not")[0] for each in job.diagnostics]
    assert left_behind == ['The delimiter "."', "The setting Tuner", "The trained model", 'The trainer "OLS"']
    assert path.read_bytes() == before


def test_headerless_text_imports_alike_with_its_data_and_without(job, tmp_path):
    path = save(REVIEWS, tmp_path)
    without = projects.import_mbconfig(job, path).settings
    assert "reviews.txt" in found(job.diagnostics, "data-missing").message
    lines = [f"the food on visit {n} was {'good' if n % 2 else 'cold'}\t{n % 2}\n" for n in range(30)]
    (tmp_path / "reviews.txt").write_text("".join(lines), encoding="utf-8")
    settings = projects.import_mbconfig(job, path).settings
    assert settings == without
    assert (settings.scenario, settings.source.header_row, settings.training.seconds) == ("text-classification", 0, 10)
    assert [choice.kind for choice in settings.columns.values()] == ["text"]
    assert settings.label not in (None, *settings.columns)


def test_a_deep_learning_job_has_no_time_limit_to_take(job, tmp_path):
    options = {
        "Type": "TextClassficationTrainingOption",
        "TrainingTime": 2147483647,
        "TextColumn": "body",
        "LabelColumn": "topic",
        "ValidationOption": {"NumberOfFolds": 10},
    }
    source = {"FilePath": "", "ColumnProperties": [column("body", "Text", "String"), column("topic", "Label")]}
    path = save({"Scenario": "TextClassification", "DataSource": source, "TrainingOption": options}, tmp_path)
    settings = projects.import_mbconfig(job, path).settings
    assert (settings.source, settings.scenario, settings.label) == (None, "text-classification", "topic")
    assert (settings.training.seconds, settings.validation.folds) == (None, 10)


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[]", b"{}", b'{"Scenario": "Ranking"}', b"[" * 9999])
def test_other_files_are_refused(job, tmp_path, content):
    (tmp_path / "a.mbconfig").write_bytes(content)
    with refused("mbconfig-unreadable"):
        projects.import_mbconfig(job, tmp_path / "a.mbconfig")


def places(node):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [place for key, child in children for place in [(node, key), *places(child)]]


junk = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)


@given(st.data())
def test_fields_of_any_type_give_settings_or_a_diagnostic(tmp_path_factory, data):
    config = copy.deepcopy(data.draw(st.sampled_from([HOMES, REVIEWS])))
    for parent, key in data.draw(st.lists(st.sampled_from(places(config)), min_size=3, max_size=8)):
        parent[key] = data.draw(junk | st.lists(junk, max_size=2) | st.just({}))
    try:
        imported = Mbconfig(save(config, tmp_path_factory.getbasetemp()))
    except Error as error:
        found(error.diagnostics, "mbconfig-unreadable")
    else:
        assert imported.settings(imported.source(), None).scenario
        json.dumps(imported.earlier_result(), allow_nan=False)


@pytest.mark.parametrize(("horizon", "options"), [(10, {"horizon": 10}), (-1, {}), (2.5, {})])
def test_a_forecast_brings_its_columns_and_horizon(job, tmp_path, horizon, options):
    (tmp_path / "coins.csv").write_text("Date,Open,Close\n2024-01-01,1,2\n2024-01-02,2,3\n", encoding="utf-8")
    columns = [column("Date", format="DateTime"), column("Open", "Label"), column("Close", "Ignore")]
    option = {"Type": "ForecastingTrainingOption", "TrainingTime": 20, "LabelColumn": "Open", "TimeColumn": "Date"}
    config = {
        "DataSource": {"FilePath": "C:\\data\\coins.csv", "ColumnProperties": columns},
        "TrainingOption": option | {"Horizon": horizon, "ValidationOption": {"NumberOfFolds": 5}},
    }
    assert projects.import_mbconfig(job, save(config, tmp_path)).settings == Settings.model_validate(
        {
            "source": {"path": str(tmp_path / "coins.csv")},
            "scenario": "forecasting",
            "roles": {"label": "Open", "time_column": "Date"},
            "options": options,
            "training": {"seconds": 20},
        }
    )
    assert any("The horizon" in each.message for each in job.diagnostics) == (not options)


@pytest.mark.parametrize("by_purpose", [False, True])
def test_a_recommendation_brings_its_users_items_and_ratings(job, tmp_path, by_purpose):
    (tmp_path / "films.csv").write_text("who,what,stars\n1,7,4\n2,8,5\n", encoding="utf-8")
    purposes = ("User", "Item") if by_purpose else ("Feature", "Feature")
    columns = [*map(column, ("who", "what"), purposes), column("stars", "Label")]
    option = {"Type": "RecommendationTrainingOption", "UserIdColumn": "who", "ItemIdColumn": "what"}
    config = {"DataSource": {"FilePath": "C:\\data\\films.csv", "ColumnProperties": columns}, "TrainingTime": 20}
    config |= {"Scenario": "Recommendation"} if by_purpose else {"TrainingOption": option}
    settings = projects.import_mbconfig(job, save(config, tmp_path)).settings
    assert (settings.scenario, settings.training.seconds) == ("recommendation", 20)
    assert settings.roles == {"user": "who", "item": "what", "label": "stars"}
