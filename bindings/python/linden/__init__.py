"""Solves A x = b as fast as the hardware allows, and tells the truth about the answer.

solution = linden.solve(A, b)  # any SciPy sparse matrix; raises ConvergenceError if it fails
print(solution.x, solution.residual)
"""

from linden._cases import Sampling, Simulation, sample, simulate
from linden._files import read, read_vector
from linden._native import InputError, ResourceError
from linden._native import version as __version__
from linden._outcome import ConvergenceError, ConvergenceWarning, Solution
from linden._scipy import bicgstab, cg, gmres, spsolve
from linden._solver import Solver, solve

__all__ = [
    "ConvergenceError",
    "ConvergenceWarning",
    "InputError",
    "ResourceError",
    "Sampling",
    "Simulation",
    "Solution",
    "Solver",
    "__version__",
    "bicgstab",
    "cg",
    "gmres",
    "read",
    "read_vector",
    "sample",
    "simulate",
    "solve",
    "spsolve",
]
