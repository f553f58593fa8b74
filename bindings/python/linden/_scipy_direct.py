"""Replacements for the direct solvers of scipy.sparse.linalg, with their signatures."""

import threading
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from linden import _arguments as arguments
from linden import _native
from linden._arguments import AnyMatrix, Scalar
from linden._factorization import Factorization, Inertia
from linden._matrix import square, to_native
from linden._outcome import ConvergenceError, ConvergenceWarning, Solution, describe_failure
from linden._solver import Transpose, solve

_REAL, _COMPLEX = np.dtype(np.float64), np.dtype(np.complex128)
_MOST_SMALL_ENTRIES = 200_000
"""Up to here, an ordering that turns out to be in vain wastes only milliseconds."""
_per_thread = threading.local()


def spsolve(A: AnyMatrix, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves to a residual of 1e-13, or as far as rounding allows. The last two arguments have no effect."""
    a, rhs = square(arguments.sparse("A", A)), arguments.numbers("b", b)
    dtype = _COMPLEX if a.dtype.kind == "c" else _REAL
    x = _solve_small(a, rhs, dtype)
    if x is None:
        solution = solve(a, rhs, dtype=dtype, tolerance=1e-13, check=False)
        _require_stable(solution)
        x = solution.x
    x = x.astype(np.result_type(a.dtype, rhs.dtype, np.float32), copy=False)
    if x.size == a.shape[0]:
        return x.ravel()
    return type(a.tocsc())(x) if scipy.sparse.issparse(b) else x


def _solve_small(a: Any, b: NDArray[Any], dtype: Scalar) -> NDArray[Any] | None:
    """By a factorization on one thread, with no survey. None if the general solver is needed."""
    if a.nnz > _MOST_SMALL_ENTRIES or not np.can_cast(b.dtype, dtype):
        return None
    flat_b = arguments.flat(arguments.vectors("b", b, a.shape[0]), dtype)
    x = np.empty_like(flat_b)
    if not hasattr(_per_thread, "context"):
        _per_thread.context = arguments.context("cpu", 1)
    matrix = to_native("A", a, _native.Layout(_per_thread.context, a.shape[0]), dtype)
    try:
        return x.reshape(b.shape, order="F") if _native.solve_if_cheap(matrix, flat_b, x) else None
    except _native.Breakdown:
        return None


class SciPyFactors:
    """What `splu` gives: SciPy's `solve` and `shape`, but not its L, U and permutations."""

    def __init__(self, A: AnyMatrix) -> None:
        a = square(arguments.sparse("A", A))
        self.shape: tuple[int, int] = a.shape
        self._dtype = a.dtype
        self._factors = Factorization(a, dtype=arguments.scalar_for(a.dtype, np.dtype(float)))
        if (row := self._factors.unmatched_row()) is not None:
            raise RuntimeError(f"A is structurally singular: the row at index {row} is empty or unmatched")

    def solve(self, rhs: ArrayLike, trans: Transpose = "N") -> NDArray[Any]:
        """Solves as far as rounding allows. It raises if there is no solution."""
        b = arguments.numbers("b", rhs)
        solution = self._factors.solve(b, trans=trans, check=False)
        _require_stable(solution)
        return solution.x.astype(np.result_type(self._dtype, b.dtype, np.float32), copy=False)

    @property
    def inertia(self) -> Inertia:
        return self._factors.inertia

    def slogdet(self) -> tuple[float | complex, float]:
        return self._factors.slogdet()


def splu(
    A: AnyMatrix,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Any = None,
) -> SciPyFactors:
    """Factors A, by Cholesky or LDLᵀ where it can. The other arguments have no effect."""
    return SciPyFactors(A)


def factorized(A: AnyMatrix) -> Callable[[ArrayLike], NDArray[Any]]:
    """A function that solves with the factors of A."""
    return SciPyFactors(A).solve


def _require_stable(solution: Solution) -> None:
    """Accepts an x that missed its tolerance only because of rounding, and warns if it missed by much."""
    if not (solution.converged or (solution.status == "stagnated" and solution.backward_error < 1e-14)):
        raise ConvergenceError(describe_failure(solution), solution)
    if solution.residual > 1e-8:
        warnings.warn(f"A is ill-conditioned: {solution.message}", ConvergenceWarning, stacklevel=3)
