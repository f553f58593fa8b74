"""The systems that the benchmarks run on: three stencils, and five whose values do not repeat."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse as sp

import petsc_files
from petsc_files import Array, Sparse


@dataclass(frozen=True)
class Generated:
    matrix: Sparse
    coordinates: Array | None = None
    gradient: Sparse | None = None  # For edge elements: edges by nodes.


def kron_all(factors: list[Sparse]) -> Sparse:
    return reduce(lambda left, right: sp.kron(left, right, format="csr"), factors)


def along(axis: int, factor: Sparse, n: int, dimensions: int) -> Sparse:
    """`factor` on one axis of a grid with n cells each way."""
    return kron_all([factor if k == axis else sp.identity(n) for k in range(dimensions)])


def jumps(n: int) -> Sparse:
    """From n cells to their n + 1 faces: the value after each face less the one before, 0 beyond the ends."""
    return sp.eye(n + 1, n) - sp.eye(n + 1, n, -1)


def star(rows: float, dimensions: int) -> Generated:
    n = round(rows ** (1 / dimensions))
    return Generated(sum(along(k, jumps(n).T @ jumps(n), n, dimensions) for k in range(dimensions)))


def box(rows: float) -> Generated:
    n = round(rows ** (1 / 3))
    return Generated(27 * sp.identity(n**3) - kron_all(3 * [sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (n, n))]))


def porous(rows: float) -> Generated:
    """Darcy flow between two walls, through layered log-normal rock; harmonic means on the faces."""
    n = round(rows ** (1 / 3))
    z, y, x = np.meshgrid(*3 * [2 * np.pi * scipy.fft.fftfreq(n)], indexing="ij", sparse=True)
    noise = scipy.fft.fftn(np.random.default_rng(1).normal(size=(n, n, n)))
    smooth = scipy.fft.ifftn(noise * np.exp(-(z**2 + 9 * y**2 + 9 * x**2) / 2)).real.ravel()
    resistance = np.exp(2 * smooth / smooth.std())
    inner = jumps(n).tocsr()[1:-1]
    faces = sp.vstack([along(0, inner, n, 3), along(1, inner, n, 3), along(2, jumps(n), n, 3)])
    return Generated(faces.T @ sp.diags(2 / (abs(faces) @ resistance)) @ faces)


def convection(rows: float) -> Generated:
    """A vortex in a square at Péclet number 1000: finite volumes, upwind, fluxes from a stream function."""
    n = round(rows**0.5)
    corners = np.linspace(0, 1, n + 1)
    stream = np.outer(np.sin(np.pi * corners), np.sin(np.pi * corners) * (1 + corners / 2)) / np.pi
    flux = np.concatenate([np.diff(stream, axis=1).ravel(), -np.diff(stream, axis=0).ravel()])
    faces = sp.vstack([along(axis, jumps(n), n, 2) for axis in range(2)])
    carried = (sp.diags(-flux) @ faces).maximum(0)  # Each face carries the value of the cell upwind of it.
    return Generated(1e-3 * faces.T @ faces + faces.T @ sp.diags(-np.sign(flux)) @ carried)


def mesh_tube(nodes: float) -> tuple[Array, Any]:
    """Points and tetrahedra of a thick tube along z, numbered as Gmsh numbers them."""
    size = (3 / nodes) ** (1 / 3)
    geometry = f"""
        SetFactory("OpenCASCADE");
        Cylinder(1) = {{0, 0, 0, 0, 0, 3.5, 0.65}};
        Cylinder(2) = {{0, 0, 0, 0, 0, 3.5, 0.2}};
        Physical Volume(1) = BooleanDifference{{Volume{{1}}; Delete;}}{{Volume{{2}}; Delete;}};
        Mesh.MeshSizeMax = {size};
        Mesh.Algorithm3D = 10;
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tube.geo").write_text(geometry)
        subprocess.run(["gmsh", "-3", "-v", "1", "-format", "msh22", "tube.geo"], cwd=folder, check=True)
        text = Path(folder, "tube.msh").read_text()

    def section(name: str) -> Array:
        numbers = np.fromstring(text.split(f"${name}\n")[1].split("$End")[0], sep=" ")
        return numbers[1:].reshape(int(numbers[0]), -1)

    return section("Nodes")[:, 1:], section("Elements")[:, -4:].astype(int) - 1


def gradient_products(nodes: float) -> tuple[Array, list[list[Sparse]]]:
    """The nodes that are not clamped at z = 0, and for linear elements the integrals of ∂ₐu ∂ᵦv."""
    points, cells = mesh_tube(nodes)
    vertices = np.concatenate([points[cells], np.ones((len(cells), 4, 1))], axis=2)
    weighted = np.linalg.inv(vertices) * np.sqrt(abs(np.linalg.det(vertices)) / 6)[:, None, None]
    free = np.flatnonzero(points[:, 2] > 1e-9)
    starts = np.arange(0, cells.size + 1, 4)
    slopes = [sp.csr_matrix((weighted[:, axis].ravel(), cells.ravel(), starts))[:, free] for axis in range(3)]
    return points[free], [[a.T @ b for b in slopes] for a in slopes]


def tetrahedra(rows: float) -> Generated:
    _, k = gradient_products(rows)
    return Generated(k[0][0] + k[1][1] + k[2][2])


def elasticity(rows: float) -> Generated:
    """A cantilever with Poisson's ratio 0.3; a node's three displacements are consecutive."""
    points, k = gradient_products(rows / 3)
    poisson = 0.3
    shear, lame = 1 / (2 + 2 * poisson), poisson / ((1 + poisson) * (1 - 2 * poisson))
    matrix = sp.kron(shear * (k[0][0] + k[1][1] + k[2][2]), sp.identity(3), format="csr")
    for a, b in np.ndindex(3, 3):
        place = sp.coo_matrix(([1.0], ([a], [b])), (3, 3))
        matrix += sp.kron(lame * k[a][b] + shear * k[b][a], place, format="csr")
    return Generated(matrix, points)


def powerlaw(rows: float) -> Generated:
    """The identity plus the Laplacian of a weighted graph with a few huge hubs."""
    n, random = round(rows), np.random.default_rng(1)
    popularity = random.permutation(np.arange(1, n + 1) ** (-2 / 3))
    ends = np.stack([random.choice(n, 6 * n, p=popularity / popularity.sum()), random.choice(n, 6 * n)], 1)
    starts = np.arange(0, ends.size + 1, 2)
    edges = sp.csr_matrix((np.tile([1.0, -1.0], len(ends)), ends.ravel(), starts), (len(ends), n))
    return Generated(sp.identity(n) + edges.T @ sp.diags(random.uniform(size=len(ends))) @ edges)


@dataclass(frozen=True)
class Kind:
    rows: float
    generate: Callable[[float], Generated]
    symmetric: bool = True


KINDS = {
    "stencil5": Kind(1e6, lambda rows: star(rows, 2)),
    "stencil7": Kind(1e6, lambda rows: star(rows, 3)),
    "stencil27": Kind(1e6, box),
    "porous": Kind(1e6, porous),
    "convection": Kind(1e6, convection, symmetric=False),
    "tetrahedra": Kind(4e5, tetrahedra),
    "elasticity": Kind(2e5, elasticity),
    "powerlaw": Kind(5e5, powerlaw),
}


@dataclass(frozen=True)
class System:
    name: str
    path: Path  # The matrix and then b, in PETSc's format.
    coordinates: Path | None  # A vector for each axis.
    symmetric: bool


def prepare(name: str, scale: float, cache: Path) -> System:
    """Makes the system's files, unless they are there."""
    kind = KINDS[name]
    path = cache / f"{name}-{scale:g}.petsc"
    coordinates = path.with_suffix(".xyz.petsc")
    if not path.exists():
        made = kind.generate(kind.rows * scale)
        # Products of sparse matrices are symmetric only up to rounding.
        matrix = sp.csr_matrix((made.matrix + made.matrix.T) / 2 if kind.symmetric else made.matrix)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        if made.coordinates is not None:
            petsc_files.write(coordinates, None, list(made.coordinates.T))
        petsc_files.write(path, matrix, [np.random.default_rng(2).uniform(size=matrix.shape[0])])
    return System(name, path, coordinates if coordinates.exists() else None, kind.symmetric)
