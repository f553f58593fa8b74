from collections.abc import Callable
from typing import Any, Self, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Picture: TypeAlias = tuple[str, _Array, int, dict[str, tuple[_Array, int]], dict[str, _Array]]

version: str

class InputError(ValueError): ...
class ResourceError(RuntimeError): ...

class Context:
    def __init__(self, backend: str, threads: int, /) -> None: ...

class _Matrix:
    @classmethod
    def of(
        cls,
        context: Context,
        form: str,
        rows: int,
        first: _Array,
        second: _Array,
        data: _Array,
        /,
    ) -> Self: ...

class _Solver:
    def __init__(
        self, context: Context, a: _Matrix, options: str, coordinates: _Array | None, dimension: int, /
    ) -> None: ...
    def update(self, a: _Matrix, /) -> None: ...
    def solve(
        self, b: _Array, x: _Array, columns: int, callback: Callable[[int, float], bool] | None, /
    ) -> dict[str, Any]: ...
    def precondition(self, r: _Array, /) -> _Array: ...

class DoubleMatrix(_Matrix): ...
class FloatMatrix(_Matrix): ...
class ComplexMatrix(_Matrix): ...
class DoubleSolver(_Solver): ...
class FloatSolver(_Solver): ...
class ComplexSolver(_Solver): ...

def read_matrix(
    context: Context, path: str, symmetry: str, index_base: str, table: str, /
) -> tuple[tuple[int, int], _Array, _Array, _Array, list[str]]: ...
def read_vector(context: Context, path: str, /) -> tuple[_Array, int]: ...
def simulate(context: Context, case: str, is_path: bool, output: str, /) -> _Picture: ...
def sample(
    context: Context,
    case: str,
    is_path: bool,
    output: str,
    samples: int | None,
    rmse: float | None,
    budget: float | None,
    seed: int,
    fields: bool,
    /,
) -> _Picture: ...
