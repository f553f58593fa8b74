"""How a solve ended."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True, eq=False)
class Solution:
    """x and its verdict. With several right-hand sides, the figures are those of the worst."""

    x: NDArray[Any] = field(repr=False)
    status: str
    """"converged", or the cause: max_iterations, stagnated, breakdown, diverged, singular or stopped."""
    iterations: int
    residual: float
    """The true ‖b - A x‖ / ‖b‖."""
    backward_error: float = field(repr=False)
    message: str = field(repr=False)
    """Why the goal was missed; empty if it was met."""
    method: str
    reason: str = field(repr=False)
    """Why that method was picked."""
    config: dict[str, Any] = field(repr=False)
    """Options that repeat this solve."""
    history: NDArray[np.float64] = field(repr=False)
    """The method's estimate of the residual, at the start and after each iteration."""
    setup_seconds: float = field(repr=False)
    solve_seconds: float = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.x, dtype) if copy else np.asarray(self.x, dtype)


class ConvergenceError(np.linalg.LinAlgError):
    """A goal was missed. `result` is what the call would have returned, with the best x found."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class ConvergenceWarning(RuntimeWarning):
    """A goal was missed, in a function that must return as SciPy's does."""


def describe_failure(solution: Solution) -> str:
    return (
        f"{solution.status} after {solution.iterations} iterations of {solution.method}, "
        f"with a residual of {solution.residual:.2e}: {solution.message}"
    )
