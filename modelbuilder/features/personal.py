"""Recognises columns, values and parts of texts that look as if they point to a person."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from modelbuilder.locations import resource

_LOOKALIKE_SHARE = 0.3  # Of a column's values. No pattern knows every form, so the rest are taken to be alike.
_KNOWN_NAMES_IN_A_CROWD = 0.2  # The list of given names is short, and mostly European.
_NEARLY_ALL = 0.8
_A_CROWD = 10  # With fewer values, a column called "customer" or "address" holds kinds of them, such as "rural".
_CAPITALS_IN_PROSE = 0.2  # Of the words inside sentences. English has fewer, and German more.
_LONGEST_VALUE = 80  # A longer text is not a name or an address, though it may hold one.

_CONTACT = re.compile(r"""(?x)
    (?<![\w+-]) (?:
      [\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+                         # An e-mail address.
    | ^@[^\W\d]\w{2,30}$                                                   # A handle that fills its cell.
    | \+\d(?:[ ./()-]{0,2}\d){7,14}                                       # A phone number with its country,
    | (?:\(\d{2,5}\)\ ?\d{3,5}|(?:1-)?\d{3}[ .-]\d{3})[ .-]\d{4}\b        # or in groups,
    | 0\d{1,4}[ /]\d{3}(?:\ ?\d){3,5}\b | 0\d(?:[ .]\d\d){4}\b            # or with an area code.
    | \d{3}-\d\d-\d{4}\b                                                  # A social security number.
    | \d{4}(?:[ -]\d{4}){3}\b                                             # A card number.
    | [A-Z]{2}\d\d(?:\ ?[A-Z\d]{4})(?:\ ?\d{4}){2}[A-Z\d\ ]{0,18}         # An IBAN.
    | (?<!\.)(?=[\d.]{0,9}\d{3})                                          # An IP address, whose numbers are larger
      [12]?\d\d(?:\.[12]?\d?\d){3}\b(?!\.\d)                              # than those of a version such as 10.0.1.12.
    | (?i:(?:(?:[\da-f]{1,4}:){5,7}|[\da-f]{4}:(?:[\da-f]{1,4}:){0,5}:)[\da-f]{1,4})\b
    )
    """)
# These two are many times quicker than the full patterns, and rule out most texts.
_MAY_HOLD_A_CONTACT = re.compile(r"@|\d[\d .:/()-]{6}|\w::\w|:\w{1,4}:").search
_MAY_HOLD_A_STREET = re.compile(r"\d\w?,? | \d").search
_STREET = re.compile(r"""(?xi)
    \b\d{1,5}[a-z]?,?\ (?!(?:wheel|lane|way|bed|bedroom|[gt]b)\b)(?:[^\W\d][\w.'-]*\ ){1,3}
        (?:street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|terrace|crescent|close|place|way)\b
    | \b[\w-]{0,30}(?:stra(?:ß|ss)e|str\.|weg|platz|gasse|allee|straat|laan|gatan|vej)\ \d{1,4}\b
    | \b\d{1,4},?\ (?:rue|avenue|boulevard|chemin)(?:\ [\w'-]+){1,3}
    | ^(?:calle|avenida|rua|via|piazza|ul\.)(?:\ [^\W\d][\w'-]*){1,4},?\ \d{1,4}\b
    """)
_NAME_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_FULL_NAME = re.compile(rf"(?:{_NAME_WORD}, )?({_NAME_WORD})(?:[ ._]+{_NAME_WORD}){{0,3}}\.?")
_NAME_WITH_INITIALS = re.compile(r"(?:[A-Z]\. ?){1,2}[A-Z][^\W\d_]{2,}|[A-Z][^\W\d_]{2,},(?: ?[A-Z]\.){1,2}")
_TITLES = frozenset(("mr", "mrs", "ms", "miss", "dr", "prof", "herr", "frau", "mme", "sra"))

# A column with such a name holds people or kinds of them, as "customer" may hold "Small Business".
_PUBLIC = (
    "customer|client|patient|person|employee|user|member|student|pupil|owner|tenant|buyer|guest|passenger|driver|"
    "contact|holder|applicant|recipient|sender|kunde|cliente|mitarbeiter"
)
# The codes of staff are ordinary categories, and only their names are personal.
_STAFF = "doctor|author|salesperson|rep|manager"
_PERSONAL_HEADING = re.compile(
    rf"\b(?:(?:first|last|full|given|family|middle|maiden|nick|sur|fore|vor|nach|{_PUBLIC}|{_STAFF}) ?name|"
    r"pr[eé]nom|apellidos?|ssn|iban|password|(?:passport|social security|card|account|phone) (?:number|no|nr))$"
)
_CROWD_HEADING = re.compile(
    rf"\b(?:(?:{_PUBLIC}|account)(?: ?(?:id|no|nr|number|nummer|code|key))?|фио|姓名|氏名|"
    r"e ?mail|address|adresse|anschrift|dirección|ip|login|passport|birthday|birth ?date|date of birth|dob)$"
)
_STAFF_HEADING = re.compile(rf"\b(?:{_STAFF})$")
_NAME_HEADING = re.compile("name|nom|nombre|nome|имя|名前")
# Such as "type of customer", "revenue per user" and "has e-mail".
_FACT_HEADING = re.compile(r"\b(?:per|since|is|has)\b|^(?!(?:name|id|date|address|e ?mail|phone) ).+ (?:of|at|as|on) ")
_PHONE_HEADING = re.compile(r"\b(?:(?:tele|cell)?phone|telefon\w*|t[eé]l|mobile|fax)\b")
_THING_HEADING = re.compile(
    r"\b(?:product|item|article|material|sku|ean|upc|isbn|barcode|part|brand|make|model|version|build|release|firmware|"
    r"company|manufacturer|vendor|supplier|store|shop|branch|school|university|hospital|team|city|town|county|"
    r"district|neighbou?rhood|place|station|airport)(?: (?:name|id|no|nr|number|code))?$"
)


def is_personal_column(name: str, values: Sequence[str]) -> bool:
    """Judge a column by its name and by a sample of its different values."""
    heading, is_crowd = _plain_heading(name), len(values) >= _A_CROWD

    def share(test: Callable[[str], object]) -> float:
        return sum(len(value) <= _LONGEST_VALUE and bool(test(value)) for value in values) / max(len(values), 1)

    if (_PERSONAL_HEADING.search(heading) and len(values) > 2) or (_CROWD_HEADING.search(heading) and is_crowd):
        return True
    if _PHONE_HEADING.search(heading) and share(lambda value: sum(map(str.isdigit, value)) >= 6) >= _LOOKALIKE_SHARE:
        return True
    if share(lambda value: _mostly_personal(name, value)) >= _LOOKALIKE_SHARE:
        return True
    if _THING_HEADING.search(heading):
        return False
    # One such value proves nothing, since Ann Arbor is a town and Jack Russell a dog. A whole column of them does.
    known = sum(map(_is_full_name, values))
    may_hold_names = _NAME_HEADING.fullmatch(heading) or _CROWD_HEADING.search(heading)
    expects_names = _STAFF_HEADING.search(heading) or (may_hold_names and (is_crowd or known))
    return bool(
        share(_is_card_or_phone) >= _NEARLY_ALL
        or (expects_names and share(_is_shaped_like_a_name) >= _NEARLY_ALL)
        or known >= max(2, len(values) * (_KNOWN_NAMES_IN_A_CROWD if is_crowd else 0.5))
        or (is_crowd and share(lambda value: value.lower() in _given_names()) >= _LOOKALIKE_SHARE)
    )


def is_personal_heading(name: str) -> bool:
    """Judge numbers and dates by their column's name, which alone shows them to be accounts, phones or birthdays."""
    heading = _plain_heading(name)
    is_phone = _PHONE_HEADING.fullmatch(heading.rpartition(" ")[2])
    return bool(is_phone or _PERSONAL_HEADING.search(heading) or _CROWD_HEADING.search(heading))


def is_personal_value(column: str, value: str) -> bool:
    """Return whether it holds contact details. A shop's address is no secret, and product codes look like phones."""
    return any(_details(value)) and ("@" in value or not _THING_HEADING.search(_plain_heading(column)))


def without_contacts(text: str) -> str:
    return "\n".join(_CONTACT.sub(" ", line) if _MAY_HOLD_A_CONTACT(line) else line for line in text.split("\n"))


def capitals_mark_names(texts: Iterable[str]) -> bool:
    """Return whether capitalised words are likely to be names, as they are not in German and in headlines."""
    inner = [word for text in texts for words in _sentences(text) for word in words[1:]]
    return sum(map(_is_capitalised, inner)) < _CAPITALS_IN_PROSE * len(inner)


def personal_parts(text: str, by_capitals: bool) -> Iterator[str]:
    """Yield the contact details and names in a text. Unless `by_capitals`, a name takes two capitalised words."""
    yield from (found[0] for found in _details(text))
    for words in _sentences(text):
        capitals = [*map(_is_capitalised, words)]
        for at, word in enumerate(words):
            follows_a_name = at > 0 and _starts_a_name(words[at - 1]) and (capitals[at] or not any(capitals))
            beside_a_capital = any(capitals[max(at - 1, 1) : at] + capitals[at + 1 : at + 2])
            # Every sentence opens with a capital, so its first word needs both signs.
            is_proper = capitals[at] and (any if at else all)((by_capitals, beside_a_capital))
            if word.lower() in _given_names() or follows_a_name or is_proper:
                yield word


def _details(text: str) -> Iterator[re.Match[str]]:
    if _MAY_HOLD_A_CONTACT(text):
        yield from _CONTACT.finditer(text)
    if _MAY_HOLD_A_STREET(text):
        yield from _STREET.finditer(text)


def _sentences(text: str) -> list[list[str]]:
    """Return the words of each sentence. A point after a short word may belong to a title or an initial."""
    return [re.findall(_NAME_WORD, sentence) for sentence in re.split(r"(?<=\w{4})\.\s|[!?\n]", text)]


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() and not word.isupper()


def _mostly_personal(column: str, value: str) -> bool:
    """Return whether the value is a personal detail, and not a sentence that mentions one."""
    found = next(_details(value), None)
    return bool(found and is_personal_value(column, value) and (not found.start() or 2 * len(found[0]) > len(value)))


def _is_shaped_like_a_name(value: str) -> bool:
    return " " in value and value.istitle() and bool(_FULL_NAME.fullmatch(value))


def _is_full_name(value: str) -> bool:
    if len(value) > _LONGEST_VALUE:
        return False
    found = _FULL_NAME.fullmatch(value)
    is_known = found and found[1] not in (value, "MS") and _starts_a_name(found[1])  # As in MS Word.
    return bool(is_known or _NAME_WITH_INITIALS.fullmatch(value))


def _starts_a_name(word: str) -> bool:
    return word.lower() in _TITLES or word.lower() in _given_names()


def _is_card_or_phone(value: str) -> bool:
    if not re.fullmatch(r"\d{14,19}", value):
        return bool(re.fullmatch(r"0[1-9]\d{8,9}|\d{3}-\d{4}", value))
    digits = [int(digit) for digit in reversed(value)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0  # Luhn's check.


@cache
def _plain_heading(name: str) -> str:
    """Turn "customerID_2" into "customer id", and the name of a fact about something into nothing."""
    heading = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return "" if _FACT_HEADING.search(heading) else heading


@cache
def _given_names() -> frozenset[str]:
    """Return common given names, without those that are also words or places, such as Will and Georgia."""
    return frozenset(resource("given-names.txt").read_text(encoding="utf-8").split())
