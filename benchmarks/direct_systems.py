"""The systems of the direct solvers' race, in the file that peers/direct.hpp reads."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

import systems
from petsc_files import Sparse
from systems import Generated, along, jumps

Nodes: TypeAlias = npt.NDArray[np.int64]


class Structure(IntEnum):
    DEFINITE = 0
    SYMMETRIC = 1  # Equal to its transpose, even if complex.
    GENERAL = 2


def stokes(rows: float) -> Generated:
    """A saddle point on a staggered square grid, with a zero block for the pressures."""
    n = round((rows / 3) ** 0.5)
    across, lengthwise = (jumps(m).T @ jumps(m) for m in (n, n + 1))
    viscous = sp.block_diag([sp.kronsum(across, lengthwise), sp.kronsum(lengthwise, across)])
    gradient = sp.vstack([along(axis, jumps(n), n, 2) for axis in range(2)])
    return Generated(sp.bmat([[viscous, gradient], [gradient.T, None]]))


def waves(rows: float, dimensions: int, damping: complex) -> Generated:
    """Helmholtz's equation at about ten points a wavelength, in a medium that varies at random."""
    laplacian = systems.star(rows, dimensions).matrix
    squared_wavenumber = np.random.default_rng(1).uniform(0.3, 0.5, laplacian.shape[0])
    return Generated(laplacian - sp.diags((1 + damping) * squared_wavenumber))


def transport(rows: float) -> Generated:
    """Diffusion and an upwinded oblique wind, in a cube."""
    n = round(rows ** (1 / 3))
    upwind = sum(along(axis, (axis + 1) * (sp.eye(n) - sp.eye(n, k=-1)), n, 3) for axis in range(3))
    return Generated(systems.star(rows, 3).matrix + upwind)


def circuit(rows: float) -> Generated:
    """Modified nodal analysis: mostly short wires, a few supply rails that reach everywhere, controlled
    sources, and voltage sources, whose rows have no diagonal."""
    nodes, random = round(0.98 * rows), np.random.default_rng(1)

    def nearby(starts: Nodes) -> Nodes:
        lengths = np.ceil(3 * random.pareto(1.2, len(starts)).clip(max=nodes)).astype(np.int64)
        return np.asarray((starts + lengths) % nodes)

    def picks(ends: Nodes) -> Sparse:
        return sp.identity(nodes, format="csr")[ends]

    starts, supplied, outputs = (random.integers(nodes, size=round(k * nodes)) for k in (1.6, 0.1, 0.4))
    rails = random.integers(4, size=len(supplied))
    wires = picks(np.r_[starts, supplied]) - picks(np.r_[nearby(starts), rails])
    conductances = wires.T @ sp.diags(10 ** random.uniform(-2, 2, wires.shape[0])) @ wires
    gains = picks(outputs).T @ sp.diags(random.normal(size=len(outputs))) @ picks(nearby(outputs))
    sources = picks(random.choice(nodes, round(0.02 * rows), replace=False))
    return Generated(sp.bmat([[conductances + gains + 0.1 * sp.identity(nodes), sources.T], [sources, None]]))


@dataclass(frozen=True)
class Kind:
    rows: float
    generate: Callable[[float], Generated]
    structure: Structure
    solid: bool  # It is three-dimensional, so minimum degree is not worth a trial.


KINDS = {
    "stencil5": Kind(1.6e5, lambda rows: systems.star(rows, 2), Structure.DEFINITE, solid=False),
    "porous": Kind(6.4e4, systems.porous, Structure.DEFINITE, solid=True),
    "elasticity": Kind(4e4, systems.elasticity, Structure.DEFINITE, solid=True),
    "stokes": Kind(6e4, stokes, Structure.SYMMETRIC, solid=False),
    "vibration": Kind(4e4, lambda rows: waves(rows, 3, 0), Structure.SYMMETRIC, solid=True),
    "helmholtz": Kind(6e4, lambda rows: waves(rows, 2, 0.02j), Structure.SYMMETRIC, solid=False),
    "convection": Kind(1e5, systems.convection, Structure.GENERAL, solid=False),
    "transport": Kind(4e4, transport, Structure.GENERAL, solid=True),
    "circuit": Kind(1e5, circuit, Structure.GENERAL, solid=False),
}
CUBE = Kind(1e6, lambda rows: systems.star(rows, 3), Structure.DEFINITE, solid=True)


@dataclass(frozen=True)
class System:
    name: str
    kind: Kind
    path: Path
    rows: int


def prepare(name: str, kind: Kind, scale: float, cache: Path) -> System:
    """Makes the system's file, unless it is there."""
    path = cache / f"{name}-{scale:g}.csr"
    if not path.exists():
        made = kind.generate(kind.rows * scale).matrix
        # Products of sparse matrices are symmetric only up to rounding.
        made = sp.csr_matrix(made if kind.structure == Structure.GENERAL else (made + made.T) / 2)
        made.eliminate_zeros()
        # PARDISO needs every diagonal entry of a symmetric matrix stored, so all solvers get the zeros.
        entries, i = made.tocoo(), np.arange(made.shape[0])
        a = sp.csr_matrix((np.r_[entries.data, 0.0 * i], (np.r_[entries.row, i], np.r_[entries.col, i])))
        header = [a.shape[0], a.nnz, np.iscomplexobj(a.data), kind.structure]
        cache.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_bytes(np.r_[header, a.indptr, a.indices].astype(np.int32).tobytes() + a.data.tobytes())
        draft.replace(path)
    return System(name, kind, path, int(np.fromfile(path, np.int32, 1)[0]))
