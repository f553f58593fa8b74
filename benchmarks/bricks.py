"""Lagrange elements on a box of bricks, where every matrix is a Kronecker product of one for each axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.polynomial import legendre

from petsc_files import Array, Sparse
from systems import kron_all


@dataclass(frozen=True)
class Line:
    """One axis. `values` and `slopes` take nodal values to the Gauss points."""

    nodes: Array
    points: Array
    weights: Array
    values: Sparse
    slopes: Sparse

    def only(self, kept: slice) -> "Line":
        """The other nodes are held at zero."""
        return Line(self.nodes[kept], self.points, self.weights, self.values[:, kept], self.slopes[:, kept])


Space: TypeAlias = Sequence[Line]
INTERIOR, BUT_FIRST = slice(1, -1), slice(1, None)


def line(ends: Array, degree: int, gauss_points: int = 4) -> Line:
    """Elements between the `ends`, with evenly spaced nodes."""
    points, weights = legendre.leggauss(gauss_points)
    basis = np.linalg.inv(legendre.legvander(np.linspace(-1, 1, degree + 1), degree))
    cells, halves = len(ends) - 1, np.diff(ends) / 2
    nodes_of_cells = (degree * np.arange(cells)[:, None] + np.arange(degree + 1)).ravel()
    gather = sp.identity(degree * cells + 1, format="csr")[nodes_of_cells]
    return Line(
        nodes=np.interp(np.arange(degree * cells + 1) / degree, np.arange(cells + 1), ends),
        points=(ends[:-1, None] + np.outer(halves, points + 1)).ravel(),
        weights=np.outer(halves, weights).ravel(),
        values=sp.csr_matrix(sp.kron(sp.identity(cells), legendre.legval(points, basis).T) @ gather),
        slopes=sp.csr_matrix(
            sp.kron(sp.diags(1 / halves), legendre.legval(points, legendre.legder(basis)).T) @ gather
        ),
    )


def uneven(cells: float, length: float = 1) -> Array:
    """The ends of cells whose widths vary by a third, so that no two rows of a matrix are alike."""
    count = max(round(cells), 2)
    ends = np.r_[0, np.random.default_rng(count).uniform(0.85, 1.15, count).cumsum()]
    return np.asarray(length * ends / ends[-1])


def integral(
    test: Space, trial: Space, a: int | None = None, b: int | None = None, factors: Sequence[Array] = ()
) -> Sparse:
    """Of c ∂ₐv ∂ᵦu, where None is no derivative, and c is a product of `factors`, one for each axis."""

    def on_axis(axis: int) -> Sparse:
        v, u = test[axis], trial[axis]
        weights = sp.diags(v.weights * (factors[axis] if factors else 1))
        return (v.slopes if axis == a else v.values).T @ weights @ (u.slopes if axis == b else u.values)

    return kron_all([on_axis(axis) for axis in range(len(test))])


def laplacian(space: Space) -> Sparse:
    return sum(integral(space, space, axis, axis) for axis in range(len(space)))


def by_nodes(blocks: list[list[Sparse | None]]) -> Sparse:
    """The matrix of these blocks of fields, numbered so that each node's unknowns are consecutive."""
    stacked = sp.bmat(blocks, format="csr")
    order = np.arange(stacked.shape[0]).reshape(len(blocks), -1).T.ravel()
    return stacked[order][:, order]


def stiffness(space: Space, poisson: float) -> Sparse:
    """Of an isotropic solid with a shear modulus of one, numbered by nodes."""
    axes, lame = range(len(space)), 2 * poisson / (1 - 2 * poisson)
    k = [[integral(space, space, a, b) for b in axes] for a in axes]
    trace = sum(k[a][a] for a in axes)
    return by_nodes([[lame * k[a][b] + k[b][a] + (trace if a == b else 0) for b in axes] for a in axes])


def divergence(pressures: Space, velocities: Space) -> Sparse:
    """Its columns are numbered by nodes."""
    units = np.eye(len(velocities))
    return sum(sp.kron(integral(pressures, velocities, None, b), unit, "csr") for b, unit in enumerate(units))


def coordinates(space: Space) -> Array:
    grids = np.meshgrid(*(axis.nodes for axis in space), indexing="ij")
    return np.stack([grid.ravel() for grid in grids], axis=1)
