"""Writes a matrix with a 3-D grid's pattern and random values: scipy_mmwrite.py KIND SCALE FILE."""

import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

kind, scale, path = sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])
stored_entries, symmetric = 14e6 * scale, kind == "symmetric"
side = round((stored_entries / (4 if symmetric else 7)) ** (1 / 3))
line = sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (side, side))
grid = sp.kronsum(sp.kronsum(line, line), line, format="csr")
# The collection's symmetric files hold the lower triangle, column by column.
pattern = (sp.tril(grid, format="csc") if symmetric else grid).tocoo()
random = np.random.default_rng(1)
order = random.permutation(pattern.nnz) if kind == "shuffled" else np.arange(pattern.nnz)
matrix = sp.coo_matrix(
    (random.normal(size=pattern.nnz), (pattern.row[order], pattern.col[order])), grid.shape
)
draft = path.with_name("draft.mtx")
scipy.io.mmwrite(draft, matrix, symmetry="symmetric" if symmetric else "general")
draft.rename(path)
