"""What a column's name hints at. It settles only what the cells cannot.

Five rows for each postcode look just like five for each customer, and an effect of the year of birth like a trend.
"""

import re

_SUBJECTS = (
    "customer|client|patient|subject|person|participant|user|member|account|household|family|student|pupil|employee|"
    "worker|respondent|player|athlete|speaker|author|writer|rater|reviewer|guest|donor|borrower|subscriber|visitor|"
    "driver|child|animal|device|machine|engine|sensor|vehicle|session|batch|order|invoice|document|firm|company"
)
_KEY_WORDS = "id|uuid|guid|key|ref|nr|no|num|number|nummer"
_SUBJECT = re.compile(rf"\b({_SUBJECTS})(?: ?(?:{_KEY_WORDS}|code|name))?$")
_KEY = re.compile(rf"\b(?:{_KEY_WORDS}|subj|cust|pid|uid|mrn|e ?mail)$|^id\b|\b(?:kunden?|cliente|paciente)")
_CATEGORY = re.compile(
    r"\b(?:zip|post ?code|postal|plz|city|town|village|suburb|neighbou?rhood|district|borough|county|state|province|"
    r"region|country|area|zone|location|street|lat|latitude|lon|lng|long|longitude|shop|store|branch|outlet|station|"
    r"airport|origin|dest|destination|route|product|item|sku|article|brand|make|model|manufacturer|category|type|kind|"
    r"band|grade|segment|department|dept|occupation|job|industry|sector|genre|colou?r|diagnosis)(?:\b|code|id\b)"
)
_FACT = re.compile(r"\b(?:per|since|is|has|of|until|count|total)\b")
_BIRTH = re.compile(r"\b(?:birth\w*|born|dob|bday|geburt\w*|naissance|nacimiento)\b")
_MAKING = re.compile(
    r"\b(?:built|build|construct\w*|remod\w*|renov\w*|founded|established|model|manufactur\w*|vintage|expir\w*)\b|baujahr"
)
_YEAR = re.compile(r"\b(?:year|yr|fy|season|jahr|année|año|ano|anno)\b")
_COUNTED_TIME = re.compile(
    r"(?:(?:time|date) )?(?:t|time|date|day|week|wk|month|quarter|period|step|timestep|tick|hour|tag|woche)"
    r"(?: (?:id|no|nr|num|number|index|idx))?|.*\b(?:timestamp|epoch|unix|ts)\b.*"
)
_WEAR = re.compile(r"\b(?:mileage|odometer|km driven|kms driven)\b")
_PLURALS = {"person": "people", "child": "children", "family": "families", "company": "companies", "batch": "batches"}


def subjects_named(name: str) -> str:
    """Return "customers" for "CustomerID", and nothing for a name that tells of no subject."""
    found = None if _FACT.search(_words(name)) else _SUBJECT.search(_words(name))
    return _PLURALS.get(found[1], found[1] + "s") if found else ""


def names_a_key(name: str) -> bool:
    return bool(subjects_named(name) or _KEY.search(_words(name)))


def names_a_category(name: str) -> bool:
    """Return whether it is a place, a product or a kind, whose values new rows will have again."""
    return bool(_CATEGORY.search(_words(name))) and not subjects_named(name)


def names_no_moment(name: str, within_few_years: bool) -> bool:
    """Return whether such a date describes the subject, and does not say when the row came about.

    Houses were built over decades, long before their rows. A factory's batches or a program's builds are its rows.
    """
    return bool(_BIRTH.search(_words(name)) or (not within_few_years and _MAKING.search(_words(name))))


def names_a_year(name: str, all_names: list[str]) -> bool:
    """Beside a mileage, the year is the one in which a car was made."""
    return bool(_YEAR.search(_words(name))) and not any(_WEAR.search(_words(each)) for each in all_names)


def names_counted_time(name: str) -> bool:
    return bool(_COUNTED_TIME.fullmatch(_words(name)))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
