"""The matrix that the kernels read, and the checks that make it safe, since the kernels check no index."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix


class RowMatrix(NamedTuple):
    """A matrix of dense columns and then sparse ones in CSR form, made by `checked_rows`. A part may have none."""

    dense: np.ndarray
    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    width: int


def check_structure(sparse: Any) -> None:
    """Refuse a CSR or CSC matrix whose arrays disagree with its shape. scipy's own routines would crash on it."""
    lines, line_length = sparse.shape if sparse.format == "csr" else sparse.shape[::-1]
    values, indices, starts = sparse.data, sparse.indices, sparse.indptr
    if indices.dtype.kind not in "iu" or starts.dtype.kind not in "iu":
        raise ValueError("The sparse matrix has indices that are not integers.")
    sized = starts.shape == (lines + 1,) and values.ndim == 1 and values.shape == indices.shape
    if not sized or starts[0] != 0 or starts[-1] > len(values) or (starts[1:] < starts[:-1]).any():
        raise ValueError("The sparse matrix's indptr does not fit its shape and its data.")
    if len(indices) and (indices.min() < 0 or indices.max() >= line_length):
        raise ValueError("The sparse matrix has an index out of range.")


def checked_rows(dense: np.ndarray | None, sparse: csr_matrix | None) -> RowMatrix:
    """Join the parts, copying only what has another layout. The sparse part must not repeat an index within a row."""
    given = [part for part in (dense, sparse) if part is not None]
    count, dtype = given[0].shape[0], np.result_type(np.float32, *(part.dtype for part in given))
    dense = np.empty((count, 0), dtype) if dense is None else dense
    sparse = csr_matrix((count, 0), dtype=dtype) if sparse is None else sparse
    check_structure(sparse)
    if dense.ndim != 2 or sparse.shape[0] != len(dense):
        raise ValueError("The dense and the sparse columns have different numbers of rows.")
    if sparse.shape[1] > np.iinfo(np.int32).max:
        raise ValueError("The sparse matrix has too many columns.")
    indices = read_only(sparse.indices, np.int32).view(np.uint32)  # Unsigned indices need no test for a negative one.
    starts, width = read_only(sparse.indptr, np.int64).view(np.uint64), dense.shape[1] + sparse.shape[1]
    return RowMatrix(read_only(dense, dtype), read_only(sparse.data, dtype), indices, starts, width)


def transposed_product(rows: RowMatrix, matrix: np.ndarray) -> np.ndarray:
    shape = (len(rows.dense), rows.width - rows.dense.shape[1])
    sparse = csr_matrix((rows.values, rows.indices.view(np.int32), rows.starts.view(np.int64)), shape)
    return np.vstack([rows.dense.T @ matrix, sparse.T @ matrix])


def read_only(array: np.ndarray, dtype: Any) -> np.ndarray:
    """Return a read-only view, as of a mapped file. numba compiles anew for each mix of writable and read-only."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
