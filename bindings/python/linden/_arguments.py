"""Checks a caller's arguments, and converts them with as few copies as may be."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from linden import _native
from linden._native import InputError

AnyMatrix: TypeAlias = Any
"""A SciPy sparse matrix or array, or a dense two-dimensional array."""
Path: TypeAlias = str | os.PathLike[str]
Scalar: TypeAlias = np.dtype[Any]

NATIVE: dict[Scalar, tuple[type[_native._Matrix], type[_native._Solver]]] = {
    np.dtype(np.float64): (_native.DoubleMatrix, _native.DoubleSolver),
    np.dtype(np.float32): (_native.FloatMatrix, _native.FloatSolver),
    np.dtype(np.complex128): (_native.ComplexMatrix, _native.ComplexSolver),
}


def context(backend: str = "cpu", threads: int | None = None) -> _native.Context:
    if not isinstance(backend, str):
        raise TypeError(f"backend must be a name, not {backend!r}")
    if not isinstance(threads, int | np.integer | None):
        raise TypeError(f"threads must be a whole number, not {threads!r}")
    if threads is not None and not 0 <= threads < 2**31:
        raise InputError(f"threads cannot be {threads}")
    return _native.Context(backend, operator.index(threads or 0))


def require_numbers(name: str, dtype: Scalar) -> None:
    if dtype.kind not in "biufc" or not (dtype.kind in "iu" or np.can_cast(dtype, np.complex128)):
        raise TypeError(f"{name} has dtype {dtype}; it must be numbers of at most double precision")


def numbers(name: str, given: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(given):  # type: ignore[no-untyped-call,unused-ignore]
        raise InputError(f"{name} has masked entries")
    try:
        array = np.asarray(given.toarray() if scipy.sparse.issparse(given) else given)  # type: ignore[union-attr]
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    require_numbers(name, array.dtype)
    return array


def scalar_for(*dtypes: Scalar) -> Scalar:
    """Single precision only if all are; Linden has no complex numbers in it."""
    if any(dtype.kind == "c" for dtype in dtypes):
        return np.dtype(np.complex128)
    single = all(dtype.kind == "f" and dtype.itemsize <= 4 for dtype in dtypes)
    return np.dtype(np.float32 if single else np.float64)


def flat(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Column after column; the array's own memory, if that is already so."""
    return np.require(array.ravel(order="F"), dtype, ["C", "A"])


def square(a: AnyMatrix) -> Any:
    """In one of the sparse forms that the library takes, and checks, itself."""
    if not scipy.sparse.issparse(a):
        if hasattr(a, "matvec"):
            raise TypeError("A must have entries; cg, gmres and bicgstab also take a LinearOperator")
        a = numbers("A", a)
    require_numbers("A", a.dtype)
    if len(a.shape) != 2 or a.shape[0] != a.shape[1] or a.shape[0] == 0:
        raise InputError(f"A has shape {a.shape}; it must be square, and not empty")
    if isinstance(a, np.ndarray):
        return scipy.sparse.csr_array(a.astype(scalar_for(a.dtype), copy=False))
    if a.format == "bsr":
        a.check_format(full_check=True)
    return a if a.format in ("csr", "csc", "coo") else a.tocsr()


def native_matrix(on: _native.Context, a: Any, dtype: Scalar) -> _native._Matrix:
    """`a` comes from `square`."""
    if a.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"A is complex, but the solver works in {dtype}")
    first, second, data = (a.row, a.col, a.data) if a.format == "coo" else (a.indptr, a.indices, a.data)
    if first.dtype.kind not in "iu" or second.dtype.kind not in "iu":
        raise TypeError(f"A's indices have dtypes {first.dtype} and {second.dtype}; they must be integers")
    if a.format != "coo" and first.size > 0 and first[-1] >= 0:
        second, data = second[: first[-1]], data[: first[-1]]  # SciPy allows spare room.
    index = np.int32 if first.dtype == second.dtype == np.int32 else np.int64
    arrays = flat(first, index), flat(second, index), flat(data, dtype)
    return NATIVE[dtype][0].of(on, a.format, a.shape[0], *arrays)


def to_json(name: str, value: Mapping[str, Any]) -> str:
    def plain(item: object) -> object:
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if isinstance(item, Mapping):
            return dict(item)
        raise TypeError(f"{name} cannot hold {item!r}")

    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except ValueError:
        raise InputError(f"{name} hold a number that is not finite: {value}") from None
