"""Translates places in a text to places in Qt's copy of it, and back. This module does not use Qt."""

import re
from bisect import bisect_left, bisect_right

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_UNSHOWN = re.compile("\r(?=\n)")
# Qt ends a paragraph at the first of these, and cannot hold the second.
_LINE_ENDS, _UNFIT = re.compile("[\r\u2029]"), re.compile("[\0\ud800-\udfff\ufdd0\ufdd1\ufffc]")


class QtPlaces:
    """We count code points. Qt counts UTF-16 units, of which an emoji has two, and takes CRLF as one."""

    def __init__(self, text: str) -> None:
        self.shown = _UNFIT.sub("\ufffd", _LINE_ENDS.sub("\n", _UNSHOWN.sub("", text)))
        self._length = len(text)
        self._longer = [each.start() for each in _TWO_UNITS.finditer(text)]
        self._unshown = [each.start() for each in _UNSHOWN.finditer(text)]

    def to_qt(self, place: int) -> int:
        return place + bisect_left(self._longer, place) - bisect_left(self._unshown, place)

    def from_qt(self, position: int) -> int:
        """Return the place, which is never between a CR and its LF."""
        places = range(self._length + 1)
        place = bisect_right(places, position, key=self.to_qt) - 1
        return bisect_left(places, self.to_qt(place), key=self.to_qt)
