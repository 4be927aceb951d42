"""Reads a list of cells as one column of a file."""

from tests.data.tables import read


def read_column(save, cells, delimiter=",", choice=None, name="v", **options):
    """The column, and its dataset. It stands beside one that proves nothing."""
    rows = [["side", name]] + [["ab"[i % 2], cell] for i, cell in enumerate(cells)]
    dataset = read(save(rows, delimiter=delimiter), {name: choice or {}}, **options)
    return dataset.column(name), dataset
