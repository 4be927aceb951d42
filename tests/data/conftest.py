from itertools import count

import pytest

from tests.data.tables import text_of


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
