"""Questions, passages and answers as people bring them."""

import json

import numpy as np
import pandas as pd
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.reading.table import TableReader
from modelbuilder.jobs import data as jobs
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.tasks.answers.matching import answer_f1, is_exact
from modelbuilder.tasks.answers.reading.cells import written_answers
from modelbuilder.tasks.answers.reading.placing import place
from modelbuilder.tasks.answers.task import AnswersTask
from tests.cli.command import write_table
from tests.contract.samples.question_answering import HEADER, deliveries
from tests.project import conftest as project
from tests.support import found, refused

job = project.job
NAMED = {"text": "note", "question": "asked", "label": "reply"}


@pytest.fixture
def check(job, tmp_path):
    def checked(rows, **options):
        path = write_table(tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", rows)
        settings = settings_from({"scenario": "question-answering"} | options, path)
        data = AnswersTask().check(job, settings, for_training=True)
        data.settings, data.findings = settings, data.description.findings
        return data

    return checked


def answers_of(checked):
    passages = next(iter(checked.rows.texts.values()))
    return [
        [text[start:end] for start, end in spans]
        for text, spans in zip(passages, checked.rows.labels.rows(), strict=True)
    ]


def squad(rows):
    passages = {}
    for note, question, answer in rows[1:]:
        answers = [{"text": each, "answer_start": note.index(each)} for each in answer.split("|") if each]
        passages.setdefault(note, []).append({"question": question, "answers": answers, "is_impossible": not answers})
    paragraphs = [{"context": note, "qas": questions} for note, questions in passages.items()]
    return {"version": "v2.0", "data": [{"title": "Parcels", "paragraphs": paragraphs}]}


def flattened(nested):
    return [
        {"context": passage["context"], "question": each["question"]}
        | {"answers": {name: [answer[name] for answer in each["answers"]] for name in ("text", "answer_start")}}
        for passage in nested["data"][0]["paragraphs"]
        for each in passage["qas"]
    ]


@pytest.mark.parametrize(
    ("marked", "answer", "start", "repairs"),
    [
        ("Built in [1817].", "1817", 9, ""),
        ("  Built in [1817].", " 1817 ", 10, ""),
        ("a\r\nb\r\nc\r\nd\r\n7 [7]", "7", 10, "moved"),
        ("      7 or [7]", "7", 5, "moved"),
        ("🎉🎉🎉 ab [ab]", "ab", 7, ""),
        ("🎉🎉🎉🎉 [ab] ab", "ab", 9, "moved"),
        ("In 1817 it had [7] rooms.", "7", 6, "moved"),
        ("In 1817 and 7.5 it had [7] rooms.", "7", None, ""),
        ("It is [5]km long.", "5", None, ""),
        ("The [Viking]s came.", "Viking", None, "in-word"),
        ("At [St. John’s, Köln] they met.", "st . john 's , koln .", None, "retyped"),
        ("A [cafe\u0301] opened.", "Café", 2, "retyped"),
        ("It cost [1,200] pounds.", "1200.0", None, "retyped"),
        ("It cost $[1,200.50] in all.", "1200.5", None, "retyped"),
        ("Es kostet [1.200,00] Euro.", "1200", None, "retyped"),
        ("Not 150%, but [50 %] of it.", "0.5", None, "retyped"),
        ("Sent 13 May 2024, due [3 May 2024].", "2024-05-03", None, "retyped"),
        ("It is due on [03.05.2024].", "2024-05-03 00:00:00", None, "retyped"),
        ("It is open from 4 am to [4 pm].", "16:00:00", None, "retyped"),
        ("Ann has 3 cats, and then some more animals. Bob has [3] dogs.", "3", None, "repeated"),
        ("首都は[東京]です。", "東京", None, ""),
        ("[서울]에서 만났다.", "서울", None, ""),
    ],
)
def test_an_answer_is_placed(marked, answer, start, repairs):
    placed = place(marked.replace("[", "").replace("]", ""), "How many dogs has Bob?", answer, start)
    assert placed == ((marked.index("["), marked.index("]") - 1), {repairs} - {""})


@pytest.mark.parametrize(("passage", "answer"), [("In 1817.", "7"), ("It is 3.5 m.", "35"), ("Go north.", "no")])
def test_a_part_of_a_number_or_a_short_part_of_a_word_is_no_answer(passage, answer):
    assert place(passage, "What?", answer, None) is None


@pytest.mark.parametrize(
    ("cell", "starts", "expected"),
    [
        ('["Oslo", "in Oslo"]', "[3, 0]", [("Oslo", 3), ("in Oslo", 0)]),
        ("['Oslo' 'in Oslo']", "[3 0]", [("Oslo", 3), ("in Oslo", 0)]),
        ("[{'text': 'Oslo', 'answer_start': 3}]", "", [("Oslo", 3)]),
        ("{'text': array(['Oslo'], dtype=object), 'answer_start': array([3], dtype=int32)}", "", [("Oslo", 3)]),
        ('{"text": [], "answer_start": []}', "", []),
        ('{"town": "Oslo"}', "", [('{"town": "Oslo"}', None)]),
        ("Oslo", "3.0", [("Oslo", 3)]),
        ("Oslo", "-1", [("Oslo", None)]),
        ("[1]", "", [("[1]", None)]),
        ("N/A", "", []),
        ("none", "", [("none", None)]),
        ("None", "", []),
    ],
)
def test_a_cell_holds_one_answer_or_several_or_none(cell, starts, expected):
    assert written_answers(cell, starts, "in Oslo [1] there are none") == expected


def test_answers_match_by_their_words_or_characters():
    assert is_exact("the Net Loft.", ["a bar", "Net loft"]) and not is_exact("B", ["A"]) and not is_exact("", ["%"])
    assert answer_f1("behind the old house", ["old house", "gate"]) == pytest.approx(0.8)
    assert answer_f1("東京都", ["東京"]) == pytest.approx(0.8)
    assert (answer_f1("", []), answer_f1("Oslo", []), answer_f1("", ["Oslo"])) == (1, 0, 0)


def test_each_repair_and_each_lost_answer_is_named_by_its_row(check):
    rows = [[*row, row[0].index(row[2])] for row in deliveries(10)[1:]]
    note = "  Parcel 9\r\nleaves Oslo for Oslo by lorries. "
    odd = [
        ("Parcel", 0),
        ("LEAVES", ""),
        ("Oslo", ""),
        ("lorr", ""),
        ("Bergen", 3),
        ("leaves by lorries", ""),
        ("", ""),
    ]
    rows[:0] = [[note, f"Question {place}?", *each] for place, each in enumerate(odd)]
    checked = check([[*HEADER, "from"], *rows, ["", "Why?", "x", ""]], **NAMED, answer_start="from")
    told = [(each.code, each.rows) for each in checked.findings if found([each], each.code)]
    assert sorted(told) == [
        *[("answer-ambiguous", [4]), ("answer-ambiguous", [5]), ("answer-blank", [8])],
        *[("answer-not-in-passage", [6]), ("answer-not-in-passage", [7])],
        *[("answer-repaired", [2]), ("answer-repaired", [3]), ("rows-left-out", [39])],
    ]
    assert answers_of(checked)[:5] == [["Parcel"], ["leaves"], ["Oslo"], ["lorr"], []]
    assert checked.rows.texts["note"][0] == note and checked.description.rows_used == 35


def test_blanks_can_be_taken_as_not_answered_yet(check):
    rows = [*deliveries(10), ["A note.", "Who?", ""]]
    (fix,) = found(check(rows, **NAMED).findings, "answer-blank").fixes
    checked = check(rows, **NAMED, drop_blanks="reply")
    assert check(rows, **NAMED).settings.patched(fix.patch).columns == checked.settings.columns
    assert (checked.description.rows_used, checked.description.details["unanswerable"]) == (30, 0)


def test_a_row_for_each_accepted_answer(check):
    rows = deliveries(10)
    checked = check([*rows, [*rows[1][:2], "by road"], rows[2]], **NAMED)
    assert answers_of(checked)[0] == [rows[1][2], "by road"] == answers_of(checked)[-2][::-1]
    assert found(checked.findings, "rows-duplicated").rows == [33]
    assert check([*rows, rows[2]], **NAMED, drop_duplicates=True).description.rows_used == 30


def test_data_that_cannot_teach_it_is_refused(check):
    rows = deliveries(4)
    with refused("answer-not-in-passage") as caught:
        check([HEADER, *([*row[:2], "yes"] for row in rows[1:])], **NAMED)
    assert caught[0].severity == "error" and caught[0].rows == list(range(2, 14))
    with refused("label-missing"):
        check([HEADER, *([*row[:2], ""] for row in rows[1:])], **NAMED)
    with refused("too-few-rows"):
        check(rows[:4], **NAMED)
    with refused("answers-columns"):
        check([[row[0], row[2]] for row in rows])
    with refused("setting-invalid"):
        check(rows, **NAMED | {"question": "note"})


def test_a_passage_that_a_formula_makes_is_refused(job, tmp_path):
    """The window lets a formula be added before the scenario is chosen."""
    settings = settings_from({"compute": "both=[note] & [asked]"}, write_table(tmp_path / "a.csv", deliveries(4)))
    settings = settings.patched({"scenario": "question-answering", "roles": NAMED | {"text": "both"}})
    with refused("setting-invalid") as caught:
        AnswersTask().check(job, settings, for_training=False)
    assert '"both"' in caught[0].message


def test_the_columns_are_found_by_their_cells_and_the_scenario_is_suggested(check, job):
    rows = [[row[2], "Parcel", row[0].index(row[2]), 0, *row[:2]] for row in deliveries(10)[1:]]
    checked = check([["c1", "c2", "c3", "c4", "c5", "c6"], *rows])
    assert 'passages in "c5", questions in "c6", answers in "c1"' in found(checked.findings, "answers-columns").message
    drawn = jobs.sketch(job, checked.settings)
    assert drawn.roles == {"text": "c5", "question": "c6", "label": "c1", "answer_start": "c3"}
    (span,) = drawn.texts[0].spans
    assert drawn.texts[0].text[span.start : span.end] == rows[0][0]
    assert jobs.suggest(job, Settings(source=checked.settings.source)).scenario == "question-answering"


def test_answers_that_a_spreadsheet_has_changed_are_still_found(check):
    rows = [[f"Bill {n} is for ${1000 + n:,}.50 in all.", "How much?", f"{1000 + n}.5"] for n in range(30)]
    assert answers_of(check([["c1", "c2", "c3"], *rows]))[:2] == [["1,000.50"], ["1,001.50"]]


def test_a_first_answer_in_words_above_numbers_is_no_part_of_the_header(check):
    rows = [[n, f"How many rooms has inn {n}?", f"Inn number {n} has {n} rooms in all."] for n in range(30)]
    first = ["as many as you like", "How many rooms has the castle?", "The castle has as many as you like."]
    assert check([["reply", "asked", "note"], first, *rows], **NAMED).description.rows_used == 31


def test_questions_with_a_few_fixed_answers_are_not_suggested_for_it(job, tmp_path):
    rows = [HEADER, *([*row[:2], ["road", "noon"][at % 2]] for at, row in enumerate(deliveries(10)[1:]))]
    settings = Settings(source=Source(path=str(write_table(tmp_path / "fixed.csv", rows))))
    assert jobs.suggest(job, settings).scenario != "question-answering"


@pytest.mark.parametrize("layout", ["nested", "flat", "lines", "parquet", "frame"])
def test_squad_in_each_layout(job, tmp_path, layout):
    rows = deliveries(10)
    rows[1][2], rows[2][2] = "road|by road|road", ""
    nested, path = squad(rows), tmp_path / "questions"
    flat = flattened(nested)
    if layout in ("parquet", "frame"):
        pd.DataFrame(flat).to_parquet(path)
        if layout == "frame":
            pd.read_parquet(path).to_csv(path, index=False)
        settings = settings_from({"scenario": "question-answering"}, path)
    else:
        records = {"nested": [nested], "flat": [{"version": "1", "data": flat}], "lines": flat}[layout]
        path.write_text("\n".join(map(json.dumps, records)))
        settings = settings_from({}, path)
    checked = AnswersTask().check(job, settings, for_training=False)
    assert settings.scenario == "question-answering"
    assert answers_of(checked) == [["road", "by road"], [], *([row[2]] for row in rows[3:])]


def test_such_records_are_an_ordinary_table_for_another_label_or_model(job, tmp_path):
    nested, more = squad(deliveries(4)), {"is_impossible": False, "source": {"shop": "north"}}
    (path := tmp_path / "flat.json").write_text(json.dumps([each | more for each in flattened(nested)]))
    settings = settings_from({"label": "is_impossible"}, path)
    names = ["context", "question", "answers.text", "answers.answer_start", "is_impossible", "source.shop"]
    assert settings.scenario is None and [each.name for each in jobs.inspect(job, settings).columns] == names
    assert settings_from({"label": "answers.text"}, path).scenario == "question-answering"
    (path := tmp_path / "passages.json").write_text(json.dumps(nested["data"][0]["paragraphs"]))
    assert TableReader(Source(path=str(path)), ["context"]).names == ["context", "qas"]
    assert "question" in TableReader(Source(path=str(path)), ["context", "question"]).names


@pytest.mark.parametrize(
    "options", [{}, {"validation": "holdout"}, {"validation": "time"}, {"group": "depot"}, {"test_share": 0.3}], ids=str
)
def test_no_passage_or_group_is_on_both_sides(check, tmp_path, options):
    rows = [[*row, at // 9] for at, row in enumerate(deliveries(30)[1:])]
    checked = check([[*HEADER, "depot"], *rows], **NAMED, **options)
    prepared = checked.prepare(checked.settings, tmp_path / "arrays")
    notes = np.array(prepared.arrays.all_texts()["note"])
    keys = np.arange(90) // 9 if "group" in options else notes
    for training, held in map(prepared.arrays.split, range(prepared.arrays.summary.folds)):
        assert len(training) and len(held) and not set(keys[training]) & set(keys[held])
        assert options.get("validation") != "time" or training.max() < held.min()
    assert len(prepared.set_aside) == 90 - len(notes) == pytest.approx(90 * options.get("test_share", 0), abs=3)
    assert not set(prepared.set_aside.texts["note"]) & set(notes)


def test_questions_about_a_single_passage_are_split_by_themselves(check, tmp_path):
    manual = " ".join(f"Button {n} is for job J{n}." for n in range(20))
    checked = check([HEADER, *([manual, f"What is button {n} for?", f"job J{n}"] for n in range(20))], **NAMED)
    prepared = checked.prepare(checked.settings, tmp_path / "arrays")
    assert len(prepared.held.rows) == 20 and "each passage" not in prepared.validation
