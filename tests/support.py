"""Helpers for tests in every area."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from modelbuilder.diagnostics import Diagnostic, Error

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(*parts):
    """A path in the folder of public data beside the checkout. Skips the test where it is absent."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"../shared/{'/'.join(parts)} is absent")
    return path


def found(diagnostics, code):
    """The diagnostic with this code, among records or their JSON. Fails if there is none."""
    records = [Diagnostic.model_validate(each) for each in diagnostics]
    assert code in [record.code for record in records], f"no {code} among {[record.code for record in records]}"
    return next(record for record in records if record.code == code)


@contextmanager
def refused(code):
    """The block must raise Error with this code. Yields a list that then holds the diagnostic."""
    caught = []
    with pytest.raises(Error) as raised:
        yield caught
    caught.append(found(raised.value.diagnostics, code))
