"""Solves -∇²u = 1 on the unit square, with u = 0 around it.

pip install . && python examples/solve.py
"""

import numpy as np
import scipy.sparse

import linden

n = 499
line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n)) * (n + 1) ** 2
A = scipy.sparse.kronsum(line, line)

solution = linden.solve(A, np.ones(n * n))
print(f"{solution.status} by {solution.method}, residual {solution.residual:.1e}")
print(f"middle = {solution.x.max():.4f}")
