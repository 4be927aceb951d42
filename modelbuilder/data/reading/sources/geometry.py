"""Gives the position of a GeoJSON geometry, wherever in a record it lies."""

from collections.abc import Iterator
from typing import Any

_SHAPES = {"MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon", "GeometryCollection"}


def coordinates(value: dict[str, Any]) -> dict[str, Any] | None:
    """Return a point's coordinates by name, or those of the middle of a shape. Return None for any other object."""
    kind = value.get("type")
    if not isinstance(kind, str) or not isinstance(value.get("coordinates", value.get("geometries")), list):
        return None
    if kind == "Point":
        return dict(zip(("longitude", "latitude", "altitude"), next(_points(value), ()), strict=False))
    if kind not in _SHAPES:
        return None
    sides = zip(("longitude", "latitude"), zip(*_points(value), strict=False), strict=False)
    return {name: round((min(numbers) + max(numbers)) / 2, 9) for name, numbers in sides}


def _points(value: Any) -> Iterator[list[float]]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            waiting.append(each.get("coordinates", each.get("geometries")))
        elif isinstance(each, list):
            if len(each) > 1 and all(isinstance(number, int | float) and abs(number) < 1e12 for number in each):
                yield each
            else:
                waiting += each
