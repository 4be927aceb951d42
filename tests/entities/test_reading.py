"""Texts and their entities, as each tool writes them."""

import json
import random
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.reading.tokens.tags import joined, tagged_spans
from modelbuilder.jobs import data as jobs
from modelbuilder.project.marks import Mark, marks_label
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import named_or_implied
from modelbuilder.tasks.entities.task import EntityTask
from tests.cli.command import write_table
from tests.project import conftest as project
from tests.support import found, refused

job = project.job
COUNT = 30
NAMES = [("Ada Lovelace", "PER"), ("New York", "LOC"), ("Oslo", "LOC")]
EXPECTED = [NAMES] * COUNT


def texts(lead=""):
    return [f"{lead}Trip {n} of Ada Lovelace # from New York Oslo ." for n in range(COUNT)]


def spans(text, length=len):
    return [[length(text[: (at := text.index(name))]), length(text[: at + len(name)]), kind] for name, kind in NAMES]


def objects(text, start="start", end="end", **more):
    return [{start: first, end: last, "label": kind, **more} for first, last, kind in spans(text)]


def regions(text):
    return [{"start": s, "end": e, "text": text[s:e], "labels": [kind]} for s, e, kind in spans(text)]


def annotation(values, **more):
    results = [{"from_name": "label", "type": "labels", "value": each} for each in values]
    choice = {"from_name": "mood", "type": "choices", "value": {"choices": ["calm"]}}
    return {"result": [*results, choice, {"type": "relation", "from_id": "a"}], "was_cancelled": False} | more


TAGS = {
    "iob2": "O O O B-PER I-PER O O B-LOC I-LOC B-LOC O",
    "iob1": "O O O I-PER I-PER O O I-LOC I-LOC B-LOC O",
    "bioes": "O O O B-PER E-PER O O B-LOC E-LOC S-LOC O",
    "bilou": "O O O B-PER L-PER O O B-LOC L-LOC U-LOC O",
}
IOB2 = TAGS["iob2"].split()


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def conll(line="{word} {tag}", tags=IOB2, before=lambda n: "", end="\n"):
    sentences = (
        before(n)
        + "".join(
            line.format(word=w, tag=t, at=at) + "\n" for at, (w, t) in enumerate(zip(text.split(), tags, strict=True))
        )
        for n, text in enumerate(texts())
    )
    return "\n".join(sentences).replace("\n", end)


def token_rows(number=lambda n, at: f"Sentence: {n}" * (at == 0)):
    words = ((n, at, word) for n, text in enumerate(texts()) for at, word in enumerate(text.split()))
    return pd.DataFrame(
        [[number(n, at), word, "NN", IOB2[at]] for n, at, word in words], columns=["Sentence #", "Word", "POS", "Tag"]
    )


def as_csv(records):
    return pd.DataFrame(records).to_csv(index=False)


FORMS = {
    "triples.jsonl": lines({"id": 1, "text": each, "label": spans(each), "Comments": []} for each in texts()),
    "python.csv": as_csv({"body": each, "found": [tuple(span) for span in spans(each)]} for each in texts()),
    "with-words.csv": as_csv({"x": t, "y": [(t[s:e], s, e, kind) for s, e, kind in spans(t)]} for t in texts()),
    "doccano.jsonl": lines({"text": t, "entities": objects(t, "start_offset", "end_offset", id=3)} for t in texts()),
    "studio.json": json.dumps(
        [
            {
                "id": 1,
                "data": {"text": each, "source": each.upper() + " and more"[::-1] * 9},
                "annotations": [
                    annotation(regions(each), updated_at="2024-02"),
                    annotation(regions(each)[:1], updated_at="2024-01"),
                    annotation([], updated_at="2024-03", was_cancelled=True),
                ],
                "predictions": [annotation(regions(each)[1:])],
            }
            for each in texts()
        ],
        indent=1,
    ),
    "studio.csv": as_csv(
        {"annotation_id": n, "id": n, "label": json.dumps(regions(t)), "text": t} for n, t in enumerate(texts())
    ),
    "dataturks.json": lines(
        {
            "content": t,
            "annotation": [
                {"label": [k], "points": [{"start": s, "end": e - 1, "text": t[s:e]}]} for s, e, k in spans(t)
            ],
        }
        for t in texts()
    ),
    "prodigy.jsonl": lines(
        {"text": t, "tokens": [{"text": "Trip", "start": 0, "end": 4}], "spans": objects(t), "answer": "accept"}
        for t in texts()
    ),
    "spacy-pairs.json": json.dumps([[each, {"entities": spans(each)}] for each in texts()]),
    "spacy-annotator.json": json.dumps(
        {"classes": ["PER"], "annotations": [None, *([t, {"entities": spans(t)}] for t in texts())]}
    ),
    "spacy-docs.jsonl": lines({"text": t, "ents": objects(t), "sents": [{"start": 0, "end": 9}]} for t in texts()),
    "lists.jsonl": lines({"tokens": t.split(), "pos_tags": [3] * 11, "ner_tags": IOB2} for t in texts()),
    "lists-and-text.jsonl": lines(
        {"full_text": t.replace(" .", "."), "tokens": t.split(), "labels": IOB2} for t in texts()
    ),
    "numpy.csv": as_csv(
        {"tokens": str(t.split()).replace(",", ""), "tags": str(IOB2).replace(",", "")} for t in texts()
    ),
    "spaced-tags.csv": as_csv({"text": each, "labels": TAGS["iob2"]} for each in texts()),
    **{f"{name}.txt": conll(tags=tags.split()) for name, tags in TAGS.items()},
    "2003.conll": conll("{word} NNP B-NP {tag}", before=lambda n: "-DOCSTART- -X- -X- O\n\n" * (n % 3 == 0)),
    "tabs.tsv": conll("{at}\t{word}\t{tag}\tO", before=lambda n: f"# sent_id = {n}\n# a remark\n", end="\r\n"),
    "tag-first.bio": conll("{tag}\t{word}"),
    "header.tsv": "token\tner\n" + conll("{word}\t{tag}"),
    "headerless.csv": conll("{word},{tag}"),
    "spaces.csv": conll("{word}, {tag}"),
    "filled-once.csv": token_rows().to_csv(index=False),
    "numbered.csv": "Tagged words\n\n" + token_rows(lambda n, at: n).to_csv(index=False, sep=";"),
    "no-breaks.csv": token_rows()[["Word", "Tag"]].to_csv(index=False),
    "rows.jsonl": token_rows(lambda n, at: n).to_json(orient="records", lines=True),
}


@pytest.fixture
def check(job, tmp_path):
    def checked(content, name="data.jsonl", **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{name}"
        if callable(content):
            content(path)
        else:
            path.write_text(content if isinstance(content, str) else lines(content), encoding="utf-8", newline="")
        settings = settings_from({"scenario": "entity-recognition"} | options, path)
        data = EntityTask().check(job, settings, for_training=True)
        data.path, data.findings = path, data.description.findings
        return data

    return checked


def entities(checked):
    (all_texts,), kinds = checked.rows.texts.values(), checked.description.classes
    rows = zip(all_texts, checked.rows.labels.rows(), strict=True)
    return [[(text[start:end], kinds[kind]) for start, end, kind in row] for text, row in rows]


def records(**changed):
    """Return clean records, but for the labels that are given as `at3=...`."""
    return [{"text": text, "label": changed.get(f"at{n}", spans(text))} for n, text in enumerate(texts())]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_read_and_suggested_with_no_option(check, job, name):
    checked = check(FORMS[name], name)
    assert entities(checked) == EXPECTED
    assert [each.code for each in checked.findings if each.severity != "note"] == []
    assert jobs.suggest(job, Settings(source=Source(path=str(checked.path)))).scenario == "entity-recognition"


@pytest.mark.parametrize(
    "name", ["triples.jsonl", "python.csv", "studio.json", "lists.jsonl", "iob1.txt", "numbered.csv"]
)
def test_such_a_file_chooses_the_scenario(tmp_path, name):
    (tmp_path / name).write_text(FORMS[name], encoding="utf-8")
    assert named_or_implied({}, tmp_path / name) == "entity-recognition"


def test_token_rows_in_other_containers_and_by_their_own_names(check):
    def zipped(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("train.conll", FORMS["iob2.txt"])

    assert entities(check(zipped, ".zip")) == EXPECTED
    assert entities(check(lambda path: token_rows().to_parquet(path), ".parquet")) == EXPECTED
    checked = check(lambda path: token_rows().to_excel(path, index=False), ".xlsx", text="Word", label="Tag")
    assert entities(checked) == EXPECTED and checked.rows.row_numbers[:2].tolist() == [2, 13]
    assert "each sentence" in found(checked.findings, "tokens-joined").message
    assert entities(check(FORMS["numbered.csv"], ".csv", header_row=3)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "label"), [("filled-once.csv", "Tag"), ("rows.jsonl", "POS"), ("iob2.txt", "column 2")]
)
def test_tagged_words_are_plain_rows_to_any_other_scenario(tmp_path, name, label):
    (path := tmp_path / name).write_text(FORMS[name], encoding="utf-8")
    dataset = prepared_dataset(settings := settings_from({"label": label}, path))
    assert settings.scenario is None and dataset.rows == 11 * COUNT and dataset.find(label)
    assert "--scenario entity-recognition" in found(dataset.diagnostics, "tokens-joined").help
    assert settings_from({}, path, base=settings).scenario is None


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_label_beside_the_entities_is_predicted_as_in_any_table(tmp_path, name):
    rows = [{"text": each, "spans": spans(each), "mood": "calm", "topics": ["trips"]} for each in texts()]
    (path := tmp_path / name).write_text(as_csv(rows) if name == "a.csv" else lines(rows), encoding="utf-8")
    implied = [named_or_implied({"label": label}, path) for label in ("Spans", "mood", "topics")]
    assert implied == ["entity-recognition", None, None]


def test_numbered_tags_reach_the_scenario_that_explains_them(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(lines([{"tokens": ["To", "Oslo"], "ner_tags": [0, 5]}]))
    assert named_or_implied({}, path) == named_or_implied({"label": "ner_tags"}, path) == "entity-recognition"


def test_grades_are_no_tags(job, tmp_path):
    grades = random.Random(0).choices(["O", "O", "O", "B-1", "I-2"], k=60)
    (path := tmp_path / "a.csv").write_text(as_csv({"word": f"w{n}x", "grade": each} for n, each in enumerate(grades)))
    dataset = prepared_dataset(settings := settings_from({}, path))
    assert (dataset.rows, dataset.diagnostics, settings.scenario) == (60, [], None)
    assert "entity-recognition" not in jobs.suggest(job, settings).offers


def test_blood_groups_are_no_tags(tmp_path):
    rng = random.Random(0)
    rows = [
        ["name", "group", "ward"],
        *([f"P{n}x", rng.choice(["O", "O", "B", "AB"]), rng.choice(["O", "B-2", "I-1"])] for n in range(60)),
    ]
    path = write_table(tmp_path / "patients.csv", rows)
    assert load_dataset(Source(path=str(path))).rows == 60 and named_or_implied({}, path) is None


def test_a_table_of_three_columns_in_json_holds_no_spans(tmp_path):
    pd.DataFrame({"a": range(9), "b": range(9), "c": "red"}).to_json(tmp_path / "a.json", orient="split")
    assert named_or_implied({}, tmp_path / "a.json") is None


def test_plain_tags_and_scripts_without_spaces():
    text, places = joined(["我", "在", "北", "京", "IBM", "Labs"])
    assert text == "我在北京 IBM Labs"
    assert tagged_spans(places, ["O", "O", "B-LOC", "M-LOC", "ORG", "ORG"]) == [(2, 4, "LOC"), (5, 13, "ORG")]


def test_documents_stay_on_one_side(check):
    checked = check(FORMS["2003.conll"], ".conll")
    assert len(set(checked.units)) == COUNT / 3 and "each document" in checked.kept_together


def test_a_line_without_its_tag_is_named_by_its_sentence(check):
    checked = check(conll().replace("5 O\n", "5\n", 1), ".conll")
    assert found(checked.findings, "span-invalid").rows == [5 * 12 + 1] and len(checked.rows) == COUNT - 1


@pytest.mark.parametrize(
    ("lead", "length", "shift", "how"),
    [
        ("🎉🎉 ", lambda text: len(text.encode("utf-16-le")) // 2, (0, 0), "emoji"),
        ("Café 🎉 ", lambda text: len(text.encode()), (0, 0), "bytes"),
        ("Cre\u0300me bru\u0302le\u0301e ", lambda text: len(unicodedata.normalize("NFC", text)), (0, 0), "accent"),
        ("Hi\r\n\r\n", lambda text: len(text.replace("\r", "")), (0, 0), "line end as one"),
        ("Hi\n\n", lambda text: len(text.replace("\n", "\r\n")), (0, 0), "line end as two"),
        ("   ", lambda text: len(text.lstrip()), (0, 0), "skip the spaces"),
        ("", len, (0, -1), "last character"),
        ("", len, (1, 0), "from 1"),
        ("", len, (1, 1), "start at 1"),
        ("🎉🎉🎉 ", lambda text: len(text.encode("utf-16-le")) // 2, (0, -1), "two characters, and end on the last"),
    ],
)
def test_other_ways_of_counting_are_found_and_said(check, lead, length, shift, how):
    given = [each if n % 2 else each.removeprefix(lead) for n, each in enumerate(texts(lead))]
    rows = [{"text": t, "label": [[s + shift[0], e + shift[1], k] for s, e, k in spans(t, length)]} for t in given]
    checked = check(rows)
    assert entities(checked) == EXPECTED and checked.rows.texts["text"] == given
    repaired = found(checked.findings, "offsets-repaired")
    assert how in repaired.message and repaired.count == 3 * COUNT / (1 if any(shift) else 2)


def test_spaces_that_a_double_click_takes_in_do_not_hide_the_way_of_counting(check):
    rows = [
        {"text": t, "label": [[s + 2, e + 2 + (n % 2), k] for s, e, k in spans(t)]}
        for n, t in enumerate(texts("🎉🎉 "))
    ]
    assert entities(check(rows)) == EXPECTED


def test_a_slip_changes_no_other_span(check):
    rows = [{"text": text, "label": spans(text)} for text in texts("🎉 ")]
    rows[4]["label"] = [[start + 1, end + 1, kind] for start, end, kind in rows[4]["label"]]
    checked = check(rows)
    assert entities(checked)[:4] + entities(checked)[5:] == EXPECTED[1:]
    assert found(checked.findings, "span-invalid").rows == [6]


def test_an_appended_file_is_judged_by_itself(check, tmp_path):
    more = [{"text": t, "label": [[s, e - 1, k] for s, e, k in spans(t)]} for t in texts("Also: ")]
    (tmp_path / "more.jsonl").write_text(lines(more))
    assert entities(check(records(), append=[tmp_path / "more.jsonl"])) == EXPECTED * 2


def test_spans_go_to_their_words_only_where_one_place_is_meant(check):
    rows = [{"text": text, "label": regions(text)} for text in texts()]
    rows[1]["text"] = "Edited: " + rows[1]["text"]
    rows[2]["text"] = "Oslo first. " + rows[2]["text"]
    checked = check(rows)
    assert entities(checked) == EXPECTED[1:]
    assert found(checked.findings, "offsets-repaired").rows == [3]
    assert found(checked.findings, "span-invalid").rows == [4]


def test_a_span_that_cuts_a_word_is_kept_and_named(check):
    checked = check(records(at1=[[10, 18, "PER"]]))
    assert entities(checked)[1] == [("Ada Love", "PER")] and found(checked.findings, "span-invalid").rows == [3]


def test_loose_edges_and_overlaps_are_resolved_and_counted(check):
    checked = check(records(at1=[[9, 23, "PER"], [10, 13, "PER"], [14, 22, "LOC"], *spans(texts()[1])]))
    assert entities(checked) == EXPECTED
    assert found(checked.findings, "offsets-repaired").rows == [3]
    assert found(checked.findings, "spans-overlap").count == 2


@pytest.mark.parametrize(
    ("cell", "why"),
    [
        ([[10, 500, "PER"]], "outside"),
        ([[-3, 4, "PER"]], "outside"),
        ([[22, 10, "PER"]], "ends before"),
        ([[10, 22]], "no kind"),
        ([["Oslo", "LOC"]], "no start"),
        ([{"start": "/p[1]", "end": 4, "label": "LOC"}], "no start"),
        ("[[10, 22, ", "not a list"),
        (["O", "B-PER"], "one tag for each"),
    ],
)
def test_a_bad_span_is_named_by_row_and_left_out(check, cell, why):
    checked = check(records(at7=cell))
    problem = found(checked.findings, "span-invalid")
    assert problem.rows == [9] and why in problem.message and 9 not in checked.rows.row_numbers


@pytest.mark.parametrize(
    ("rows", "code", "words"),
    [
        ([{"tokens": t.split(), "ner_tags": [0] * 10 + [3]} for t in texts()], "span-invalid", "must be names"),
        ([{"text": t, "label": [[900, 905, "PER"]]} for t in texts()], "span-invalid", "does not give"),
        (
            [{"text": t, "label": [[1 + n % 2, 3, "PER"]]} for n, t in enumerate(texts())],
            "span-invalid",
            "inside a word",
        ),
        ([{"text": t} for t in texts()], "entities-not-found", "No text has"),
        ([{"text": t, "label": spans(t) * (n < 3)} for n, t in enumerate(texts())], "entities-not-found", "Only 3"),
        ([{"a": n, "b": n * n} for n in range(COUNT)], "no-inputs", "No column"),
        ([{"text": f"Note {n}", "label": [[0, 4, f"k{n}"]]} for n in range(201)], "label-all-different", "201 kinds"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(check, rows, code, words):
    with refused(code) as caught:
        check(rows)
    assert words in caught[0].message and caught[0].severity == "error"


def test_a_blank_is_not_labelled_and_an_empty_list_has_no_entities(check):
    checked = check(rows := records(at1=None, at2=[]))
    assert found(checked.findings, "label-missing").rows == [3] and entities(checked)[1] == []
    assert len(check(rows, without_entities="empty").rows) == COUNT
    assert len(check(rows, without_entities="unlabelled").rows) == COUNT - 2


def test_the_texts_that_nobody_reached_in_doccano_are_left_out(check):
    rows = records(at3=[]) + [{"text": text, "label": []} for text in texts("Later: ")]
    kept = check(rows)
    assert len(kept.rows) == 2 * COUNT and "are used" in found(kept.findings, "label-missing").message
    rows = [{"id": number} | row for number, row in enumerate(rows)]
    assert found(check(rows).findings, "label-missing").rows == list(range(COUNT + 2, 2 * COUNT + 2))
    assert len(check(rows, without_entities="empty").rows) == 2 * COUNT
    random.Random(0).shuffle(rows)
    assert len(check(rows).rows) == 2 * COUNT


def test_what_the_tools_say_of_each_row_is_followed(check):
    tasks = [{"data": {"text": text}, "annotations": [annotation(regions(text))]} for text in texts()]
    tasks[0]["annotations"], tasks[1]["annotations"] = [], [annotation([], was_cancelled=True)]
    tasks[2]["annotations"] = [annotation([])]
    assert entities(check(tasks)) == [[], *EXPECTED[3:]]

    short = [
        {"text": t, "id": n, "label": regions(t), "annotation_id": n + 1, "updated_at": "2024-02"}
        for n, t in enumerate(texts())
    ]
    short[0] |= {"label": None, "annotation_id": None}
    short[1] |= {"label": None}
    checked = check([*short, short[5] | {"label": regions(texts()[5])[:1], "updated_at": "2024-01"}])
    assert entities(checked) == [[], *EXPECTED[2:]]
    assert found(checked.findings, "rows-left-out").rows == [COUNT + 2]

    decisions = [{"text": t, "_input_hash": n, "spans": objects(t), "answer": "accept"} for n, t in enumerate(texts())]
    decisions[0]["answer"], decisions[1]["spans"] = "ignore", None
    decisions.append(decisions[2] | {"spans": [decisions[2]["spans"].pop()]})
    assert entities(check(decisions)) == [[], *EXPECTED[2:]]


def test_kinds_that_are_rare_or_spelt_twice(check):
    merged = check(records(at0=[[10, 22, "per"]]))
    assert (
        merged.description.classes == ["LOC", "PER"]
        and '"PER", "per"' in found(merged.findings, "kind-spellings").message
    )
    apart = check(records(at0=[[10, 22, "Person"]]))
    assert "kept apart" in found(apart.findings, "kind-spellings").message
    assert found(apart.findings, "class-rare").rows == [2]


def test_what_is_not_marked_yet_is_neither_learnt_from_nor_scored(check):
    text = texts()[0]
    label = json.loads(marks_label(text, [Mark(*spans(text)[0])], [(0, 4), (23, len(text))]))
    checked = check(records(at0=label))
    assert checked.rows.texts["text"][0] == "     0 of Ada Lovelace" and entities(checked)[0] == NAMES[:1]
    assert "not learnt from" in found(checked.findings, "label-missing").message
    cells = {"text": [text, text], "label": [json.dumps(label), "[]"]}
    scored = EntityTask().read_labels(checked.description, cells, np.array([2, 3]))
    assert scored.usable.tolist() == [False, True] and "of the score" in found(scored.findings, "label-missing").message


def test_one_text_with_two_sets_of_spans_is_named(check):
    assert found(check([*records(), records(at0=[])[0]]).findings, "labels-conflict").rows == [2, COUNT + 2]
