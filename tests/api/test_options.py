from pathlib import Path

import pytest

from modelbuilder.api.options import options_for, settings_from
from modelbuilder.project.passwords import split_address
from modelbuilder.project.source import ColumnChoice
from tests.support import refused


def test_options_land_in_the_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {
        "label": "y",
        "delimiter": "\\t",
        "text": "note",
        "keep_apart": ["note"],
        "ignore": ["a", "b"],
        "kind": {"zip": "category"},
        "group": "shop",
        "test": "test.csv",
        "trainers": "sdca, boosting,sdca",
        "time": 5,
        "seed": None,
    }
    settings = settings_from(options, "data.csv")
    assert (settings.source.path, settings.source.delimiter) == (str(tmp_path / "data.csv"), "\t")
    assert settings.columns == {
        "note": ColumnChoice(kind="text", role="input", merge_values=False),
        "a": ColumnChoice(role="ignore"),
        "b": ColumnChoice(role="ignore"),
        "zip": ColumnChoice(kind="category"),
    }
    validation = settings.validation
    assert (validation.method, settings.split_column, settings.sources["test"].delimiter) == ("group", "shop", "\t")
    assert (settings.training.trainers, settings.training.seconds) == (["sdca", "boosting"], 5)
    again = settings_from({"keep": "a"}, base=settings)
    assert (again.columns["a"].role, again.columns["b"].role, again.label) == ("input", "ignore", "y")


@pytest.mark.parametrize(
    "options",
    [
        {"time": 0},
        {"folds": 1},
        {"kind": {"a": "colour"}},
        {"trainers": []},
        {"metric": "f2"},
        {"ignore": "a", "text": "a"},
        {"group": "a", "time_column": "b"},
    ],
)
def test_an_option_that_cannot_work_is_refused(options):
    with refused("setting-invalid"):
        settings_from(options, "data.csv")


def test_a_misspelt_option_is_a_type_error():
    with pytest.raises(TypeError, match="max_trails"):
        settings_from({"max_trails": 3})


@pytest.mark.parametrize(
    ("url", "stored", "password"),
    [
        ("postgresql://ann:p%40ss:w@rd@localhost:5432/shop", "postgresql://ann@localhost:5432/shop", "p@ss:w@rd"),
        ("postgresql+psycopg://ann@localhost:5432/shop", "postgresql+psycopg://ann@localhost:5432/shop", None),
        ("postgresql://ann:p@ss:/x@db:5432/sales", "postgresql://ann@db:5432/sales", "p@ss:/x"),
        ("postgresql://ann@db/a?password=a%20b&sslmode=require", "postgresql://ann@db/a?sslmode=require", "a b"),
        ("postgresql://db:5432/a?user=ann&password=s3@cret", "postgresql://db:5432/a?user=ann", "s3@cret"),
        ("sqlite:///C:/a@b.db", "sqlite:///C:/a@b.db", None),
        ("sqlite:////data/a:b@c.db", "sqlite:////data/a:b@c.db", None),
    ],
)
def test_a_password_is_kept_out_of_the_settings(url, stored, password):
    assert (settings_from({}, url).source.database, split_address(url)[1]) == (stored, password)


def test_a_fix_is_said_as_options():
    assert options_for({"columns": {"id": {"role": "ignore"}}}) == [("ignore", "id")]
    assert options_for({"validation": {"method": "time"}, "roles": {"time_column": "day"}}) == [("time_column", "day")]
    assert options_for({"validation": {"method": "time"}, "roles": {"time_column": None}}) == [("validation", "time")]
    assert options_for({"roles": {"label": "a"}, "source": {"path": "b.csv"}}) == []


def test_an_address_in_place_of_a_path_loses_its_password():
    settings = settings_from({"test": Path("postgresql://ann:s3cret@db/a")}, "PostgreSQL://ann:s3cret@db/a")
    assert "s3cret" not in repr(settings)
