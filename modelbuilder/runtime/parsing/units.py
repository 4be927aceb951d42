"""The units that convert into each other by a fixed factor, and the signs that stand for one currency."""

import math
from functools import lru_cache

# Upper and lower case count here, since 5m is more likely metres or minutes than millions.
_WORDS_BY_FACTOR = {
    1e3: "k K Tsd thousand Thousand тыс 千",
    1e4: "万",
    1e5: "lakh Lakh lakhs Lakhs",
    1e6: "M MM mn Mn MN Mio mio Mill mln Mln million Million millions Millionen млн",
    1e7: "crore Crore crores Crores",
    1e8: "億 亿",
    1e9: "B bn Bn BN bln Mrd mrd Md Mds mld billion Billion Milliarden млрд",
    1e12: "T tn Tn trn trillion Trillion",
}
MULTIPLIERS = {word: factor for factor, words in _WORDS_BY_FACTOR.items() for word in words.split()}
_WITH_NONE = MULTIPLIERS | {"": 1}
_WITH_SMALL_LETTERS = _WITH_NONE | {"m": 1e6, "b": 1e9}
_MEASURES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "gram grams": 1, "kg kgs": 1e3, "oz": 28.349523125, "lb lbs": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km kms": 1e3, "in inch inches": 0.0254, "ft feet": 0.3048, "mi miles": 1609.344},
    {"m2 sqm": 1, "ha": 1e4, "km2": 1e6, "ft2 sqft": 0.09290304, "acre acres": 4046.8564224},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3},
    {"ms": 1e-3, "s sec secs second seconds": 1, "min mins minute minutes": 60, "h hr hrs hour hours": 3600}
    | {"day days": 86_400, "week weeks": 604_800, "month months": 2_629_800, "yr yrs year years": 31_557_600},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
]
_SIZES = {
    name: (measure, size)
    for measure, sizes in enumerate(_MEASURES)
    for names, size in sizes.items()
    for name in names.split()
}
_SIGNS_OF_ONE_CURRENCY = [
    *({"$", code, f"{code[:2]}$", f"{code[0]}$"} for code in ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN")),
    *({"$", code} for code in ("ARS", "CLP", "COP", "TWD")),
    *({"kr", code} for code in ("SEK", "NOK", "DKK", "ISK")),
    *map(str.split, ("€ EUR euro euros", "£ GBP", "¥ JPY 円", "¥ CNY RMB 元", "₹ INR Rs", "PKR Rs", "₩ KRW 원")),
    *map(str.split, ("CHF Fr SFr", "R$ BRL", "zł PLN", "Kč CZK", "Ft HUF", "lei RON", "лв BGN", "₽ RUB руб р")),
    *map(str.split, ("₴ UAH грн", "₺ TRY TL", "Rp IDR", "RM MYR", "฿ THB", "₪ ILS", "₱ PHP", "₫ VND", "₦ NGN")),
]
_CURRENCIES = [{sign.lower() for sign in signs} for signs in _SIGNS_OF_ONE_CURRENCY]


def conversion(unit: str, wanted: str, is_money: bool) -> float:
    """Return the factor that converts a number to the wanted unit, which may be none, or NaN if there is none."""
    unit, wanted = unit.removesuffix("."), wanted.removesuffix(".")
    multipliers = _WITH_SMALL_LETTERS if is_money else _WITH_NONE
    if unit in multipliers and wanted in multipliers:
        return multipliers[unit] / multipliers[wanted]
    unit, wanted = (each.lower().replace(" ", "") for each in (unit, wanted))
    if unit in _SIZES and wanted in _SIZES and _SIZES[unit][0] == _SIZES[wanted][0]:
        return _SIZES[unit][1] / _SIZES[wanted][1]
    return 1 if unit == wanted else math.nan


@lru_cache(maxsize=256)
def currencies_differ(first: str, second: str) -> bool:
    """Return whether two signs cannot stand for one currency. A number without a sign is in any."""
    signs = {sign.lower().removesuffix(".") for sign in (first, second)}
    return len(signs - {""}) == 2 and not any(signs <= currency for currency in _CURRENCIES)
