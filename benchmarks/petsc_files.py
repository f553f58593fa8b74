"""PETSc's binary files, with 32-bit indices and real values."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

Array: TypeAlias = npt.NDArray[np.floating[Any]]
Sparse: TypeAlias = Any  # SciPy ships no types.

MATRIX_ID, VECTOR_ID = 1211216, 1211214
INTEGER, REAL = ">i4", ">f8"


def write(path: Path, matrix: Sparse | None, vectors: list[Array]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        if matrix is not None:
            for integers in ([MATRIX_ID, *matrix.shape, matrix.nnz], np.diff(matrix.indptr), matrix.indices):
                file.write(np.array(integers, INTEGER).tobytes())
            file.write(matrix.data.astype(REAL).tobytes())
        for vector in vectors:
            file.write(np.array([VECTOR_ID, len(vector)], INTEGER).tobytes() + vector.astype(REAL).tobytes())
    draft.replace(path)


def read_vector(path: Path, offset: int = 0) -> Array:
    return np.fromfile(path, REAL, offset=offset + 8).astype(float)


def read_system(path: Path) -> tuple[Sparse, Array]:
    rows, columns, count = np.fromfile(path, INTEGER, 4)[1:].tolist()
    integers = np.fromfile(path, INTEGER, rows + count, offset=16).astype(np.int32)
    values = np.fromfile(path, REAL, count, offset=16 + integers.nbytes).astype(float)
    starts = np.insert(np.cumsum(integers[:rows]), 0, 0)
    matrix = sp.csr_matrix((values, integers[rows:], starts), (rows, columns))
    return matrix, read_vector(path, 16 + integers.nbytes + values.nbytes)
