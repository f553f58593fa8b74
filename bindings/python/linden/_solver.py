"""Solving, once or again and again."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse.linalg import LinearOperator

from linden import _arguments as arguments
from linden._arguments import AnyMatrix
from linden._native import InputError
from linden._outcome import ConvergenceError, Solution, describe_failure

Callback: TypeAlias = Callable[[int, float], object]


class Solver:
    """Solves A x = b for any number of right-hand sides, with one set-up.

    `options` are those that `linden options` lists, such as tolerance=1e-10 or method="gmres"; what they
    leave open is picked from the matrix. `config` holds more of them, such as an earlier solution's, or
    Ginkgo's. `coordinates` has a row for each mesh node, and speeds up elasticity. `dtype` is by default
    A's. The solver keeps a copy of A.
    """

    def __init__(
        self,
        A: AnyMatrix,
        *,
        coordinates: ArrayLike | None = None,
        config: Mapping[str, Any] | None = None,
        dtype: DTypeLike | None = None,
        backend: str = "auto",
        threads: int | None = None,
        **options: Any,
    ) -> None:
        a = arguments.square(A)
        wanted = a.dtype if dtype is None else np.dtype(dtype)
        arguments.require_numbers("dtype", wanted)
        self.shape: tuple[int, int] = a.shape
        self.dtype: np.dtype[Any] = arguments.scalar_for(wanted)
        self._context = arguments.context(backend, threads)
        self._lock, self._busy = threading.RLock(), False
        self._native = arguments.NATIVE[self.dtype][1](
            self._context,
            arguments.native_matrix(self._context, a, self.dtype),
            arguments.to_json("options", {**(config or {}), **options}),
            *_points(coordinates),
        )

    def solve(
        self,
        b: ArrayLike,
        x0: ArrayLike | None = None,
        *,
        callback: Callback | None = None,
        check: bool = True,
    ) -> Solution:
        """Raises ConvergenceError if the goal is missed, unless `check` is false.

        b may have several columns. `callback(iteration, estimated residual)` may return False to stop.
        """
        rhs = self._vector("b", b)
        guess = None if x0 is None else self._vector("x0", x0)
        if guess is not None and guess.size != rhs.size:
            raise InputError(f"x0 has shape {guess.shape}, but b has {rhs.shape}")
        is_complex = np.iscomplexobj(rhs) or (guess is not None and np.iscomplexobj(guess))
        in_parts = is_complex and self.dtype.kind != "c"

        def columns(array: NDArray[Any]) -> NDArray[Any]:
            return arguments.flat(
                np.column_stack([array.real, array.imag]) if in_parts else array, self.dtype
            )

        flat_b = columns(rhs)
        flat_x = np.zeros_like(flat_b) if guess is None else columns(guess).copy()
        with self._turn():
            fields = self._native.solve(flat_b, flat_x, flat_b.size // self.shape[0], _answering(callback))
        if in_parts:
            flat_x = flat_x[: rhs.size] + 1j * flat_x[rhs.size :]
        fields["config"] = json.loads(fields["config"])
        solution = Solution(x=flat_x.reshape(rhs.shape, order="F"), **fields)
        if check and not solution.converged:
            raise ConvergenceError(describe_failure(solution), solution)
        return solution

    def update(self, A: AnyMatrix) -> None:
        """Goes on with another matrix. If the pattern is the same, much of the set-up is kept."""
        a = arguments.square(A)
        if a.shape != self.shape:
            raise InputError(f"A has shape {a.shape}, but the solver was made for {self.shape}")
        with self._turn():
            self._native.update(arguments.native_matrix(self._context, a, self.dtype))

    @property
    def preconditioner(self) -> LinearOperator:
        """An approximate inverse of A, for the `M` of SciPy's own solvers."""
        return LinearOperator(self.shape, matvec=self._precondition, dtype=self.dtype)

    def _precondition(self, r: NDArray[Any]) -> NDArray[Any]:
        if np.iscomplexobj(r) and self.dtype.kind != "c":
            return np.asarray(self._precondition(r.real) + 1j * self._precondition(r.imag))
        with self._turn():
            return self._native.precondition(arguments.flat(np.asarray(r), self.dtype))

    def _vector(self, name: str, given: ArrayLike) -> NDArray[Any]:
        array = arguments.numbers(name, given)
        if array.ndim not in (1, 2) or array.shape[0] != self.shape[0] or array.size == 0:
            raise InputError(f"{name} has shape {array.shape}, but A has {self.shape[0]} rows")
        return array

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Threads that share a solver take turns."""
        with self._lock:
            if self._busy:
                raise RuntimeError("a solver cannot be used from its own callback")
            self._busy = True
            try:
                yield
            finally:
                self._busy = False


def solve(
    A: AnyMatrix,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    callback: Callback | None = None,
    check: bool = True,
    **settings: Any,
) -> Solution:
    """Solves A x = b, and raises ConvergenceError if the goal is missed. `settings` are those of Solver."""
    a, rhs = arguments.square(A), arguments.numbers("b", b)
    settings.setdefault("dtype", arguments.scalar_for(a.dtype, rhs.real.dtype))
    return Solver(a, **settings).solve(rhs, x0, callback=callback, check=check)


def _points(coordinates: ArrayLike | None) -> tuple[NDArray[Any] | None, int]:
    if coordinates is None:
        return None, 0
    points = arguments.numbers("coordinates", coordinates)
    if points.ndim != 2 or np.iscomplexobj(points):
        raise InputError(
            f"coordinates needs a row of real numbers for each node; its shape is {points.shape}"
        )
    return arguments.flat(points.T, np.float64), points.shape[1]


def _answering(callback: Callback | None) -> Callable[[int, float], bool] | None:
    if callback is None:
        return None
    if not callable(callback):
        raise TypeError(f"callback must be a function, not {callback!r}")

    def goes_on(iteration: int, residual: float) -> bool:
        answer = callback(iteration, residual)
        return not isinstance(answer, bool | np.bool_) or bool(answer)

    return goes_on
