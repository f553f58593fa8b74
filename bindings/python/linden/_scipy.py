"""Replacements for the functions of scipy.sparse.linalg, with their signatures."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from numpy.typing import ArrayLike, NDArray

from linden import _arguments as arguments
from linden._arguments import AnyMatrix
from linden._native import InputError
from linden._outcome import ConvergenceError, ConvergenceWarning, describe_failure
from linden._solver import Solver, solve

Answer: TypeAlias = tuple[NDArray[Any], int]
Watcher: TypeAlias = Callable[[Any], object]

_MOST_ITERATIONS = 2**31 - 1


def cg(
    A: AnyMatrix,
    b: ArrayLike,
    x0: ArrayLike | str | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Watcher | None = None,
) -> Answer:
    """Conjugate gradients. Without M, Linden picks a preconditioner."""
    return _iterate({"type": "cg"}, A, b, x0, rtol, atol, maxiter, M=M, callback=callback)


def bicgstab(
    A: AnyMatrix,
    b: ArrayLike,
    x0: ArrayLike | str | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Watcher | None = None,
) -> Answer:
    """BiCGStab. Without M, Linden picks a preconditioner."""
    return _iterate({"type": "bicgstab"}, A, b, x0, rtol, atol, maxiter, M=M, callback=callback)


def gmres(
    A: AnyMatrix,
    b: ArrayLike,
    x0: ArrayLike | str | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Watcher | None = None,
    callback_type: str | None = None,
) -> Answer:
    """Restarted GMRES; `maxiter` counts restarts. Without M, Linden picks a preconditioner."""
    restart = 20 if restart is None else restart
    extra = {"M": M, "callback": callback, "restart": restart, "callback_type": callback_type}
    return _iterate({"type": "gmres", "restart": restart}, A, b, x0, rtol, atol, maxiter, **extra)


def spsolve(A: AnyMatrix, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves to a residual of 1e-13, or as far as rounding allows. The last two arguments have no effect."""
    a, rhs = arguments.square(A), arguments.numbers("b", b)
    solution = solve(
        a, rhs, dtype=arguments.scalar_for(a.dtype, np.dtype(float)), tolerance=1e-13, check=False
    )
    if not (solution.converged or (solution.status == "stagnated" and solution.backward_error < 1e-14)):
        raise ConvergenceError(describe_failure(solution), solution)
    if solution.residual > 1e-8:
        warnings.warn(f"A is ill-conditioned: {solution.message}", ConvergenceWarning, stacklevel=2)
    x = solution.x.astype(np.result_type(a.dtype, rhs.dtype, np.float32), copy=False)
    if x.size == a.shape[0]:
        return x.ravel()
    return type(a.tocsc())(x) if scipy.sparse.issparse(b) else x


def _iterate(
    method: dict[str, Any],
    a: AnyMatrix,
    b: ArrayLike,
    x0: Any,
    rtol: float,
    atol: float,
    maxiter: int | None,
    **extra: Any,
) -> Answer:
    rhs = arguments.numbers("b", b)
    if rhs.ndim == 0 or rhs.shape[1:] not in ((), (1,)):
        raise InputError(f"b has shape {rhs.shape}; it must be one column")
    rhs = rhs.ravel()
    has_entries = scipy.sparse.issparse(a) or not hasattr(a, "matvec")
    solver = None
    if has_entries:
        a = arguments.square(a)
    if has_entries and extra["M"] is None:
        iterations = (10 * rhs.size if maxiter is None else maxiter) * method.get("restart", 1)
        solver = Solver(
            a,
            dtype=arguments.scalar_for(a.dtype, rhs.real.dtype),
            method=method,
            tolerance=min(rtol, 1),
            absolute_tolerance=atol,
            max_iterations=min(iterations, _MOST_ITERATIONS),
        )
    if solver and extra["callback"] is None and not isinstance(x0, str):
        solution = solver.solve(rhs, x0, check=False)
        x, failure = solution.x, describe_failure(solution)
        info = (
            0 if solution.converged else -1 if solution.status == "breakdown" else max(solution.iterations, 1)
        )
        if solution.status == "max_iterations" and maxiter:
            info = maxiter
    else:
        # A caller's operators and callbacks run in Python anyway, so SciPy's own loop serves them.
        if solver:
            extra["M"] = solver.preconditioner
        x, info, failure = _iterate_in_scipy(method["type"], a, rhs, x0, rtol, atol, maxiter=maxiter, **extra)
    if info != 0:
        warnings.warn(failure, ConvergenceWarning, stacklevel=3)
    return x, info


def _iterate_in_scipy(
    name: str, a: Any, b: NDArray[Any], x0: Any, rtol: float, atol: float, **extra: Any
) -> tuple[NDArray[Any], int, str]:
    """As everywhere in Linden, the verdict is the true residual's."""
    function = getattr(scipy.sparse.linalg, name)
    extra["rtol" if "rtol" in inspect.signature(function).parameters else "tol"] = rtol
    product = scipy.sparse.linalg.aslinearoperator(a)
    goal = max(rtol * float(np.linalg.norm(b)), atol)
    x, info = function(a, b, x0, atol=atol, **extra)
    residual = float(np.linalg.norm(b - product.matvec(x)))
    info = 0 if residual <= goal else info or -1
    return x, info, f"{name} left ‖b - A x‖ at {residual:.2e}, where {goal:.2e} was wanted"
