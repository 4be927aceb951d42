"""The ways in which programs and languages write true and false."""

from collections.abc import Iterable

_TRUE = (
    "true t yes y 1 ja j wahr waar sant oui vrai si sí sì sim verdadero verdadeiro vero tak prawda да истина 是 はい"
)
_FALSE = "false f no n 0 nein nee nej falsch onwaar falskt non faux não nao falso nie fałsz нет ложь 否 いいえ"
TRUTHS = dict.fromkeys([*_TRUE.split(), ".t.", ".true.", "✓", "✔"], True)
TRUTHS |= dict.fromkeys([*_FALSE.split(), ".f.", ".false.", "✗", "✘"], False)


def categories_by_truth_word(keys: Iterable[str]) -> dict[str, str]:
    """Return the key that each word stands for, if just one of a column's keys says true and just one says false."""
    keys = list(keys)
    true, false = ([key for key in keys if TRUTHS.get(key.casefold()) is truth] for truth in (True, False))
    if len(keys) == 2 and [key.casefold() for key in false] == ["n"]:  # Sí, sim and oui, but only beside N.
        true = true or [key for key in keys if key.casefold() in ("s", "o")]
    if len(true) != 1 or len(false) != 1:
        return {}
    return {word: true[0] if truth else false[0] for word, truth in TRUTHS.items()}
