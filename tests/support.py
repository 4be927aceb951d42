"""Helpers for tests in every area."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from modelbuilder.diagnostics import Diagnostic, Error
from tests.diagnostics.raised import note_received

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(*parts):
    """Return a path in the folder of public data beside the checkout. Skip the test where it is absent."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"../shared/{'/'.join(parts)} is absent")
    return path


def found(diagnostics, code):
    """Return the diagnostic with this code, among records or their JSON. Fail if there is none."""
    records = [Diagnostic.model_validate(each) for each in diagnostics]
    assert code in [record.code for record in records], f"no {code} among {[record.code for record in records]}"
    note_received(records, code)
    return next(record for record in records if record.code == code)


@contextmanager
def refused(code):
    """Fail unless the block raises Error with this code. Yield a list that then holds the diagnostic."""
    caught = []
    with pytest.raises(Error) as raised:
        yield caught
    caught.append(found(raised.value.diagnostics, code))
