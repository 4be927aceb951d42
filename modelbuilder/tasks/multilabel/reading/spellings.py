"""Finds the labels that are spelt in two ways, beyond the case and spacing that every category is spared."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import RenameClasses
from modelbuilder.tasks.multilabel import diagnostics as codes

_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[-_ ]+(?=[^\W\d_])")
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_SHORTEST_FOR_A_SLIP, _TIMES_COMMONER, _MOST_SLIPS = 5, 5, 5


def unified_spellings(single: Column, settings: Settings) -> tuple[Column, list[Diagnostic]]:
    """Merge "late-parcel" and "late_parcel" into the commonest spelling, and ask about what looks like a slip."""
    counts = dict(zip(single.levels, single.level_counts().tolist(), strict=True))
    commonest: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: -counts[name]):
        commonest.setdefault(_BETWEEN_WORDS.sub("", name.casefold()), name)
    into = {name: commonest[_BETWEEN_WORDS.sub("", name.casefold())] for name in counts}
    findings = []
    if merged := {name: usual for name, usual in into.items() if name != usual}:
        fix, (name, usual) = column_fix("Keep them apart", single.name, merge_values=False), next(iter(merged.items()))
        findings.append(codes.LABELS_MERGED(column=single.name, number=len(merged), name=name, into=usual, fixes=[fix]))
        earlier = dict(zip(single.rule.renamed_from, single.rule.renamed_to, strict=True))
        names = merged | {old: into.get(new, new) for old, new in earlier.items()}
        single = Column(single.raw, replace(single.rule, renamed_from=(*names,), renamed_to=(*names.values(),)))
    for name, usual in _slips(single.levels, single.level_counts())[:_MOST_SLIPS]:
        steps = [*settings.steps, RenameClasses(column=settings.label or "", names={name: usual})]
        fix = Fix(label="Merge them", patch={"steps": [step.model_dump(mode="json") for step in steps]})
        findings.append(codes.LABELS_ALIKE(column=single.name, name=name, usual=usual, fixes=[fix]))
    return single, findings


def _slips(names: list[str], counts: np.ndarray) -> list[tuple[str, str]]:
    """Return each label that is within a letter of a far commoner one, with that one."""
    by_remainder: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        key = _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", name.casefold()))
        if _SHORTEST_FOR_A_SLIP <= len(key) <= 60:
            shorter = (key[:at] + key[at + 1 :] for at in range(1, len(key)) if key[at].isalpha())
            for remainder in {key, *shorter}:
                by_remainder[remainder].append(place)
    pairs: dict[int, int] = {}
    for places in by_remainder.values():
        usual = max(places, key=counts.__getitem__)
        pairs |= {place: usual for place in places if counts[place] * _TIMES_COMMONER <= counts[usual]}
    return [(names[place], names[pairs[place]]) for place in sorted(pairs, key=lambda place: -counts[place])]
