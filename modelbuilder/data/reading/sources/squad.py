"""Lays out SQuAD's nested records as a table with a row for each question. Flat ones are such a table already."""

from collections.abc import Collection, Iterator
from typing import Any


def is_passage(record: Any) -> bool:
    return isinstance(record, dict) and "context" in record and isinstance(record.get("qas"), list)


def with_questions_as_rows(record: Any, expected: Collection[str] = ()) -> Iterator[Any]:
    """Yield the rows of an article or of a passage. Any other record is yielded as it is.

    So is one that has all the `expected` columns itself, since a model that reads only those answers once for it.
    """
    if not isinstance(record, dict) or (expected and all(name.partition(".")[0] in record for name in expected)):
        yield record
    elif isinstance(passages := record.get("paragraphs"), list) and passages and all(map(is_passage, passages)):
        for passage in passages:
            yield from with_questions_as_rows(_plain_fields(record) | passage)
    elif is_passage(record):
        for question in record["qas"]:
            yield _row(_plain_fields(record) | (question if isinstance(question, dict) else {"question": question}))
    else:
        yield record


def _plain_fields(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if not isinstance(value, list | dict)}


def _row(question: dict[str, Any]) -> dict[str, Any]:
    """Return a question with its one answer as plain cells, and with several different ones as lists."""
    row = _plain_fields(question)
    row.pop("answers", None)
    if "answers" not in question and "is_impossible" not in question:
        return row
    answers = [] if row.pop("is_impossible", False) is True else listed_answers(question.get("answers"))
    starts = dict(reversed(answers))  # Of equal answers, the first one's place is kept.
    texts = list(dict.fromkeys(text for text, _ in answers))
    if len(texts) > 1:
        return row | {"answer": texts, "answer_start": [starts[text] for text in texts]}
    return row | {"answer": texts[0] if texts else "", "answer_start": starts[texts[0]] if texts else None}


def listed_answers(answers: Any) -> list[tuple[str, Any]]:
    """Return the text and any start of each answer, from a list of answers or from an object of lists."""
    if isinstance(answers, list | tuple):
        return [pair for each in answers for pair in listed_answers(each)]
    if not isinstance(answers, dict):
        return [] if answers is None else [(str(answers), None)]
    texts, starts = (each if isinstance(each, list) else [each] for each in map(answers.get, ("text", "answer_start")))
    starts = starts if len(starts) == len(texts) else [None] * len(texts)
    return [(str(text), start) for text, start in zip(texts, starts, strict=True) if text is not None]
