"""Finds the columns of passages, questions and answers, by what their cells are like and by their names."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.reading.table import TableReader
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.answers.reading.cells import written_answers
from modelbuilder.tasks.answers.reading.spreadsheet import as_typed
from modelbuilder.tasks.answers.recognising import SQUAD_COLUMNS, is_squad

ROLES = ("text", "question", "label", "answer_start")
_ROWS_SAMPLED, _MOST_COLUMNS = 60, 40
_QUESTION = re.compile(r"question|query|frage|pregunta|pergunta|domanda|vraag|^q$", re.IGNORECASE)
_ANSWER = re.compile(r"answer|antwort|r[ée]ponse|respuesta|resposta|risposta|antwoord|^a$", re.IGNORECASE)
_PASSAGE = re.compile(r"context|passage|paragraph", re.IGNORECASE)
_START = re.compile(r"answers?[\W_]*(?:start|offset)|^start(?:[\W_]*(?:index|idx|pos|position|char))?$", re.IGNORECASE)


class Guess(NamedTuple):
    roles: dict[str, str]  # Those that the user named, and those that could be found.
    quoted: float  # The share of the answers that stand in their passages.


def guess_roles(dataset: Dataset, settings: Settings) -> Guess:
    roles = {role: dataset.column(name).name for role in ROLES if (name := settings.column_for(role))}
    rows = np.unique(np.linspace(0, dataset.rows - 1, _ROWS_SAMPLED).astype(int))
    usable = [each for each in dataset.columns[:_MOST_COLUMNS] if dataset.choices[each.name].role != "ignore"]
    cells = {each.name: each.cells(rows) for each in (*usable, *map(dataset.column, roles.values()))}

    def choose(role: str, fit: Callable[[str], float]) -> None:
        fits = {} if role in roles else {name: fit(name) for name in cells if name not in roles.values()}
        if max(fits.values(), default=0) > 0:
            roles[role] = max(fits, key=fits.__getitem__)

    def like_questions(name: str) -> float:
        asks = _share(cell.rstrip().endswith(("?", "？", "؟")) for cell in cells[name])
        is_named = _QUESTION.search(name) and _share(len(cell.split()) > 1 for cell in cells[name]) > 0.5
        return asks * (asks >= 0.5) + bool(is_named) + (name.casefold() == "question")

    def like_passages(name: str) -> float:
        return sum(map(len, cells[name])) * (3 if _PASSAGE.search(name) else 1) * (not dataset.column(name).is_ordered)

    def quoted(name: str) -> float:
        pairs = zip(cells[name], cells[roles["text"]], strict=True)
        found = [(written_answers(cell, "", passage), passage.casefold()) for cell, passage in pairs]
        return _share(_stands_in(answers[0][0].strip(), passage) for answers, passage in found if answers)

    def like_answers(name: str) -> float:
        """A title stands in its passages too, but does not change from one question to the next."""
        is_named = bool(_ANSWER.search(name)) and not _START.search(name)
        variety = len(set(cells[name])) / len(rows)
        return (share := quoted(name)) * variety * (share >= 0.5) + is_named * (0.5 + share)

    def like_starts(name: str) -> float:
        triples = zip(cells[roles["label"]], cells[name], cells[roles["text"]], strict=True)
        found = [(written_answers(cell, starts, passage), passage) for cell, starts, passage in triples]
        fit = _share(at is not None and passage.startswith(text, at) for own, passage in found for text, at in own)
        return fit * (fit >= 0.5) + bool(_START.search(name))

    choose("question", like_questions)
    choose("text", like_passages)
    if {"text", "question"} <= roles.keys():
        choose("label", like_answers)
    if not {"text", "label"} <= roles.keys():
        return Guess(roles, 0.0)
    choose("answer_start", like_starts)
    return Guess(roles, quoted(roles["label"]))


def _stands_in(answer: str, folded_passage: str) -> bool:
    return any(form.casefold() in folded_passage for form in (answer, *as_typed(answer)))


def _share(marks: Iterable[bool]) -> float:
    listed = list(marks)
    return sum(listed) / max(len(listed), 1)


def names_in_squad(source: Source, names: Sequence[str]) -> dict[str, str]:
    """Return what a SQuAD file calls those of a model's columns that it does not have by their own names."""
    if not (source.path and is_squad(Path(source.path))):
        return {}
    present = TableReader(source, quick=True).names
    own, usual = match_columns(names, present), zip(names, SQUAD_COLUMNS, strict=False)
    return {name: each for name, known in usual if name not in own for each in reversed(known) if each in present}


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    """Say whether each row has a question whose answer is copied from a passage."""
    if len(dataset.columns) < 3 or all(each.is_ordered for each in dataset.columns):
        return None
    # Another scenario's roles say nothing here, nor does a label that was chosen for it.
    own = settings if settings.scenario == "question-answering" else settings.model_copy(update={"roles": {}})
    roles, quoted = guess_roles(dataset, own)
    if "question" not in roles or quoted < 0.5 or dataset.column(roles["label"]).distinct < 4:
        return None
    why = f'The answers in "{roles["label"]}" are words from the passages in "{roles["text"]}".'
    return Hint(why, "find answers in passages", is_sure=True, roles=roles)
