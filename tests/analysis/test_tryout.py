import pytest

from modelbuilder.jobs import analysis, projects
from tests.analysis.trained import CITIES, homes, keyword

HOME = {"city": "Orléans", "area": "100,5", "noise": "0", "sold": "2024-06-15"}


def answer(job, path, **cells):
    return analysis.answer(job, path, cells)


def number(shown):
    return float(shown.replace(",", ""))


def test_the_form_is_filled_from_a_real_row_or_else_with_typical_values(job, project):
    path = project("homes")
    first, second = (analysis.form(job, path, draw) for draw in (0, 1))
    assert [field.value for field in first.fields] in [row[:4] for row in homes()] and first != second
    assert first.fields[0].options == sorted(CITIES)
    (path.parent / "data.csv").unlink()
    typical = analysis.form(job, path.rename(path.with_name("moved.mbproj")))
    cells = {field.name: field.value for field in typical.fields}
    assert not typical.real and "," in cells["area"]
    assert answer(job, path.with_name("moved.mbproj"), **cells).notes == {}


def test_numbers_are_read_as_the_training_file_writes_them(job, project):
    path = project("homes")
    with_comma = answer(job, path, **HOME)
    assert number(with_comma.prediction) == pytest.approx(1000 + 20 * 100.5 + 700, rel=0.05)
    assert with_comma.notes == {} and with_comma.detail.startswith("Between")
    assert answer(job, path, **HOME | {"area": "100.5"}) == with_comma
    assert "Far outside" in answer(job, path, **HOME | {"area": "1.005"}).notes["area"]
    assert answer(job, path, **HOME | {"area": "0,1005k"}).notes == {"area": "Read as 100,5."}


def test_unusual_inputs_are_named_and_still_answered(job, project):
    odd = answer(job, project("homes"), city="Oslo", area="lots", noise="", sold="1999-01-15")
    assert odd.notes == {
        "city": "Not seen in training.",
        "area": "Not a number, so it counts as blank.",
        "noise": "Blank, which it never was in training.",
        "sold": "Far outside the training range, 2024-01-15 to 2024-12-15.",
    }
    assert number(odd.prediction) > 0


def test_reasons_give_the_planted_effects(job, project):
    reasons = analysis.reasons(job, project("homes"), HOME | {"area": "40", "city": "Málaga"}).reasons
    assert [reason.cause for reason in reasons[:2]] == ["area is 40 (low)", "city is Málaga"]
    assert [reason.effect for reason in reasons[:2]] == pytest.approx([20 * (40 - 115), 700], rel=0.2)


def test_the_word_that_decided_comes_first(job, project):
    path, cells = project("tickets"), {"message": f"Please, {keyword(7).upper()} again today"}
    assert answer(job, path, **cells).prediction == "topic07"
    first = analysis.reasons(job, path, cells).reasons[0]
    assert keyword(7) in first.cause and first.effect > 0.3
    assert analysis.reasons(job, path, {"message": ""}).reasons == []


def test_the_threshold_decides_the_answer(job, project):
    path, cells = project("customers"), {"tenure": "38", "plan": "monthly", "noise": "0"}
    assert answer(job, path, **cells).prediction == "no"
    projects.choose(job, path, threshold=0.05)
    assert answer(job, path, **cells).prediction == "yes"


def test_a_date_is_read_as_in_a_file_or_gets_no_prediction(job, project):
    path = project("homes")
    dotted = answer(job, path, **HOME | {"sold": "01.12.2024"})
    assert dotted.prediction == answer(job, path, **HOME | {"sold": "2024-12-01"}).prediction
    assert dotted.notes == {"sold": "Read day first."}
    open_date = HOME | {"sold": "03/04/2024"}
    assert (answer(job, path, **open_date).prediction, list(answer(job, path, **open_date).notes)) == (
        "No prediction",
        ["sold"],
    )
    assert analysis.reasons(job, path, open_date).reasons == []
