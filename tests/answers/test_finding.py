"""How an answer is picked from a passage's scores, and when it is given."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from modelbuilder.runtime.windows import WindowCutter
from modelbuilder.tasks.answers.judging import said_in
from modelbuilder.tasks.answers.predictor import spans
from modelbuilder.tasks.answers.predictor.pieces import pieces_of
from modelbuilder.tasks.answers.predictor.reader import Reader
from modelbuilder.tasks.answers.predictor.spans import Candidate, best_run
from modelbuilder.tasks.answers.trainers.examples import AnswerRows, Example
from modelbuilder.tasks.answers.trainers.judging import Judge
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.ragged import Ragged
from tests.tiny_encoder import TOKENS, write_tokenizer


def answer_rows(folder, rows, folds=1):
    """Each row is a passage, a question and its answer. All are held out, in each fold."""
    passages, questions, answers = zip(*rows, strict=True)
    places = [[p.index(a), p.index(a) + len(a)] if a else [] for p, a in zip(passages, answers, strict=True)]
    every = np.arange(len(rows))
    summary = DataSummary(rows=len(rows), folds=folds, objective="answers", text_columns=["passage", "question"])
    arrays = {"units": every, "answers": Ragged.of([np.array(each, np.int32).reshape(-1, 2) for each in places])}
    texts = {"passage": passages, "question": questions}
    return AnswerRows(write_arrays(folder, summary, splits=[(every, every)] * folds, texts=texts, **arrays))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (" Paid $1,250.50 in\r\n1817, Ana's", "Paid|$|1,250.50|in|1817|,|Ana|'|s"),
        ("cafe\u0301 हिन्दी 🙂x\u200b\ud800", "cafe\u0301|हिन्दी|🙂|x"),
        ("東京は2020年", "東|京|は|2020|年"),
        ("กี่วัน", "กี่|วั|น"),
    ],
)
def test_answers_start_and_end_only_at_whole_words_or_at_characters_of_unspaced_scripts(text, pieces):
    assert [text[start:end] for start, end in pieces_of(text)] == pieces.split("|")


@pytest.mark.parametrize("seed", range(5))
def test_the_best_run_is_that_of_a_full_search_however_the_work_is_divided(seed, monkeypatch):
    monkeypatch.setattr(spans, "_RUNS_AT_ONCE", 20)
    monkeypatch.setattr(spans, "RIVAL_STARTS", 31)
    (starts, ends), lengths = np.random.default_rng(seed).normal(size=(2, 31)), -np.arange(6) / 10
    every = {(i, j + 1): starts[i] + ends[j] + lengths[j - i] for i in range(31) for j in range(i, min(31, i + 6))}
    best, total = max(every, key=every.get), np.logaddexp.reduce(list(every.values()))
    pieces = np.column_stack([np.arange(31), np.arange(1, 32)])
    assert best_run(pieces, starts, ends, lengths) == pytest.approx((*best, every[best], every[best] - total))


def test_a_late_answer_that_is_longer_than_a_window_is_found_whole(tmp_path):
    def run(windows):
        """Each window has a level of its own, which must not count."""
        wanted = [TOKENS.index("refund"), TOKENS.index("reset")]
        return [9.0 * (window.ids[:, None] == wanted) - 20 * at for at, window in enumerate(windows)]

    write_tokenizer(tmp_path)
    cutter = WindowCutter((tmp_path / "tokenizer.json").read_text(encoding="utf-8"), 32, 8)
    answer = f"Refund {'late parcel ' * 40}reset"
    passage = f" 🙂\r\n{'invoice  charge ' * 500}{answer}, account"
    found, blank = Reader(cutter, run, 100).candidates([passage, "\x01"], ["payment " * 300] * 2)
    assert passage[found.start : found.end] == answer and found.margin == 18
    assert blank.start == blank.end


def test_examples_keep_their_answers_and_made_up_ones_have_none(tmp_path):
    long = f"{'Nothing here. ' * 300}The code is {'K7 ' * 99}Z. {'Nor here. ' * 300}"
    rows = [(long, "Code?", f"{'K7 ' * 99}Z"), ("Due on 3 May.\nPaid.", "When?", "3 May"), ("Oslo. Oslo.", "?", "Oslo")]
    rows, random = answer_rows(tmp_path, rows), np.random.default_rng(0)
    examples = list(rows.examples(np.zeros(60, int), 200, random))
    assert {each.passage[each.start : each.end] for each in examples} == {"", *rows.accepted(0)}
    assert max(len(each.passage) for each in examples) < 500 and rows.longest >= 100
    assert not any("K7" in each.passage for each in examples if each.start == each.end)
    assert [rows.unanswerable(row, 200, random) for row in (1, 2)] == [Example("Paid.", "When?"), None]


def judged(folder, answered, unanswerable, margin_of):
    """Judge a model that always points at the first word, with a margin that goes by whether that is the answer."""

    def candidates(passages, questions):
        return [Candidate(0, 3, margin_of(passage.startswith("Yes")), 0.0) for passage in passages]

    rows = [("Yes it is. So there.", "Is it?", "Yes")] * answered + [("Not said.", "Is it?", "")] * unanswerable
    judge = Judge(answer_rows(folder, rows), SimpleNamespace(should_stop=lambda: False))
    judge.ask(SimpleNamespace(candidates=candidates), 0)
    result = judge.result({}, {}, {})
    texts, _, _, confidences = map(np.array, zip(*said_in(result.scores[0]), strict=True))
    return texts != "", confidences, json.loads(result.weights["details"].tobytes())


def test_the_limit_and_the_confidence_follow_the_held_out_rows(tmp_path):
    random = np.random.default_rng(0)
    given, confidence, _ = judged(tmp_path, 300, 300, lambda is_right: random.normal(14 if is_right else 6, 3))
    is_right = np.arange(600) < 300
    assert np.mean(given == is_right) > 0.88  # The best possible is 0.91, and a limit at a margin of 0 gets 0.5.
    for among in (confidence < 0.5, confidence >= 0.5):
        assert confidence[among].mean() == pytest.approx(is_right[among].mean(), abs=0.05)


def test_without_unanswerable_rows_blanks_cost_next_to_nothing_and_a_far_lower_score_still_gets_one(tmp_path):
    random = np.random.default_rng(0)
    given, _, rule = judged(tmp_path, 600, 0, lambda is_right: random.normal(6 if is_right else -8, 6))
    assert len(given) == 600 and given.mean() > 0.98
    off_topic = spans.confidences(spans.evidence([Candidate(0, 3, -18, 0)]), np.array(rule["calibration"]))
    assert off_topic < rule["least_confidence"]


def test_data_in_which_every_question_has_an_answer_cannot_make_a_lead_of_no_answer_look_sure(tmp_path):
    random = np.random.default_rng(0)
    _, _, rule = judged(tmp_path, 300, 0, lambda is_right: random.normal(10, 8))
    sure, doubted = spans.confidences(spans.evidence([(0, 3, 15, 0), (0, 3, -15, 0)]), np.array(rule["calibration"]))
    assert doubted < 0.5 < 0.9 < sure
