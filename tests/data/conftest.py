from itertools import count

import pytest

from tests.data.tables import examine, settings_for, text_of
from tests.support import found


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Writes rows, text or bytes to a new file."""
    folder, numbers = tmp_path_factory.mktemp("tables"), count()

    def save(content, encoding="utf-8", suffix=".csv", **dialect):
        if isinstance(content, list):
            content = text_of(content, **dialect)
        path = folder / f"table{next(numbers)}{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="module")
def check(save):
    def check(rows, label, **fields):
        return examine(settings_for(save(rows), label, **fields))

    return check


@pytest.fixture(scope="module")
def fixed(save):
    """A finding, and the examples after its first fix."""

    def fixed(rows, label, code, **fields):
        settings = settings_for(save(rows), label, **fields)
        finding = found(examine(settings).diagnostics, code)
        return finding, examine(settings.patched(finding.fixes[0].patch))

    return fixed
