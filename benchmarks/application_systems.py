"""The systems of the applications' race: flow, solids, waves, optimisation and transport."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.sparse as sp

import bricks
import direct_systems
import petsc_files
import systems
from bricks import BUT_FIRST, INTERIOR, by_nodes, divergence, integral, laplacian, line, uneven
from direct_systems import Structure
from petsc_files import Array, Sparse
from systems import Generated, along, jumps, kron_all


def log_normal(n: int, deviation: float) -> Array:
    """A coefficient for each of n³ cells, correlated over a few of them."""
    smooth = scipy.ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(n, n, n)), 2)
    return np.asarray(np.exp(deviation * smooth / smooth.std()).ravel())


def differences(n: int) -> Sparse:
    """From n + 1 points to the n intervals between them."""
    return sp.csr_matrix(-jumps(n).T)


def linear_mass(n: int, linear_axes: list[int], coefficient: Array) -> Sparse:
    """On n³ unit cells, for functions that are linear along some axes and constant along the others."""
    values = line(np.arange(n + 1.0), 1, gauss_points=2).values
    at_points = kron_all([values if k in linear_axes else sp.identity(n) for k in range(3)])
    weights = coefficient.reshape(n, n, n)
    for axis in linear_axes:
        weights = weights.repeat(2, axis) / 2
    return at_points.T @ sp.diags(weights.ravel()) @ at_points


def with_identity_rows(matrix: Sparse, fixed: Array) -> Sparse:
    """Replaces the rows where `fixed` is one, and keeps their columns."""
    return sp.diags(1 - fixed) @ matrix + sp.diags(fixed)


def taylor_hood(rows: float, dimensions: int) -> tuple[bricks.Space, bricks.Space]:
    """Quadratic velocities, which vanish on every side but one, and linear pressures."""
    ends = uneven((rows / (dimensions * 2**dimensions + 1)) ** (1 / dimensions))
    walls = [BUT_FIRST, *[INTERIOR] * (dimensions - 1)]
    return [line(ends, 2).only(kept) for kept in walls], [line(ends, 1)] * dimensions


def stokes(rows: float) -> Generated:
    velocities, pressures = taylor_hood(rows, 3)
    b = divergence(pressures, velocities)
    return Generated(sp.bmat([[sp.kron(laplacian(velocities), sp.identity(3)), -b.T], [-b, None]]))


def stabilised(rows: float) -> Generated:
    """Stokes flow in trilinear elements, with Brezzi and Pitkäranta's term; the walls' rows and columns are
    those of the identity."""
    cells = (rows / 4) ** (1 / 3) - 1
    space = [line(uneven(cells), 1)] * 3
    x, y, z = bricks.coordinates(space).T
    wall = 1.0 * (x * y * (1 - y) * z * (1 - z) < 1e-12)
    free, k = sp.diags(1 - wall), laplacian(space)
    viscous = with_identity_rows(k @ free, wall)
    b = [-integral(space, space, None, axis) @ free for axis in range(3)]
    momentum = [[*(viscous if i == j else None for j in range(3)), b[i].T] for i in range(3)]
    return Generated(by_nodes([*momentum, [*b, -k / (12 * cells**2)]]))


def vortex(space: bricks.Space) -> list[list[Array]]:
    """The factors of each component of a wind that circles in the unit square."""
    x, y = (np.pi * axis.points for axis in space)
    return [[np.sin(x), np.cos(y)], [-np.cos(x), np.sin(y)]]


def oseen(rows: float) -> Generated:
    """A Picard step for a vortex at Reynolds number 200."""
    velocities, pressures = taylor_hood(rows, 2)
    carried = sum(integral(velocities, velocities, None, b, w) for b, w in enumerate(vortex(velocities)))
    f, b = laplacian(velocities) / 200 + carried, divergence(pressures, velocities)
    return Generated(sp.bmat([[sp.kron(f, sp.identity(2)), -b.T], [-b, None]]))


def darcy(rows: float) -> Generated:
    """Raviart and Thomas's lowest-order elements, in log-normal rock."""
    n = round((rows / 4) ** (1 / 3))
    resistance = log_normal(n, 2)
    mass = sp.block_diag([linear_mass(n, [axis], resistance) for axis in range(3)])
    b = sp.hstack([along(axis, differences(n), n, 3) for axis in range(3)])
    return Generated(sp.bmat([[mass, -b.T], [-b, None]]))


def poroelasticity(rows: float) -> Generated:
    """A time step of Biot's consolidation, in plane strain."""
    displacements, pressures = taylor_hood(rows, 2)
    b = divergence(pressures, displacements)
    flow = 1e-3 * integral(pressures, pressures) + 1e-4 * laplacian(pressures)
    return Generated(sp.bmat([[bricks.stiffness(displacements, 0.3), -b.T], [-b, -flow]]))


def maxwell(rows: float) -> Generated:
    """Eddy currents in Nédélec's lowest-order elements; permeability and conductivity vary."""
    n = round((rows / 3) ** (1 / 3) - 0.67)
    step, cells, points = differences(n), sp.identity(n), sp.identity(n + 1)
    gradient = sp.vstack([kron_all([step if k == axis else points for k in range(3)]) for axis in range(3)])

    def circulation(face: int, edge: int) -> Sparse | None:
        if face == edge:
            return None
        sign = 1 if edge == (face + 2) % 3 else -1
        return sign * kron_all([points if k == face else cells if k == edge else step for k in range(3)])

    curl = sp.bmat([[circulation(face, edge) for edge in range(3)] for face in range(3)])
    reluctivity = log_normal(n, 1)
    conductivity = reluctivity[::-1] / n**2
    faces = sp.block_diag([linear_mass(n, [axis], reluctivity) for axis in range(3)])
    edges = sp.block_diag([linear_mass(n, [k for k in range(3) if k != a], conductivity) for a in range(3)])
    nodes = bricks.coordinates([line(np.arange(n + 1.0), 1)] * 3)
    return Generated(curl.T @ faces @ curl + edges, nodes, gradient)


def helmholtz(rows: float) -> Generated:
    """Undamped waves in biquadratic elements, at twelve nodes a wavelength."""
    space = [line(uneven(rows**0.5 / 2), 2)] * 2
    wavenumber = 2 * np.pi * rows**0.5 / 12
    return Generated(laplacian(space) - wavenumber**2 * integral(space, space))


def rollers(rows: float) -> Generated:
    """A trilinear block that slides on three planes, held by rows of the identity whose columns are kept."""
    cells = (rows / 9) ** (1 / 3) - 1
    space = [line(uneven(length * cells, length), 1) for length in (3, 1, 1)]
    nodes = bricks.coordinates(space)
    return Generated(with_identity_rows(bricks.stiffness(space, 0.3), 1.0 * (nodes.ravel() == 0)), nodes)


def rubber(rows: float) -> Generated:
    """A triquadratic cube with Poisson's ratio 0.4999, glued down on one side."""
    axis = line(uneven((rows / 24) ** (1 / 3) - 0.33), 2)
    space = [axis.only(BUT_FIRST), axis, axis]
    return Generated(bricks.stiffness(space, 0.4999), bricks.coordinates(space))


def plate(rows: float) -> Generated:
    """Reissner and Mindlin's, clamped, and a hundredth as thick as wide; one Gauss point takes the shear."""
    ends = uneven((rows / 3) ** 0.5 + 1)
    full, reduced = ([line(ends, 1, points).only(INTERIOR)] * 2 for points in (2, 1))
    poisson, thickness = 0.3, 0.01
    shear = 5 * (1 - poisson) / thickness**2

    def moments(a: int, b: int) -> Sparse:
        bending = poisson * integral(full, full, a, b) + (1 - poisson) / 2 * integral(full, full, b, a)
        own = (1 - poisson) / 2 * laplacian(full) + shear * integral(reduced, reduced)
        return bending + own if a == b else bending

    tilts = [-shear * integral(reduced, reduced, None, axis) for axis in range(2)]
    deflection = [shear * laplacian(reduced), tilts[0].T, tilts[1].T]
    return Generated(by_nodes([deflection, *([tilts[a], moments(a, 0), moments(a, 1)] for a in range(2))]))


def tricubic(rows: float) -> Generated:
    return Generated(laplacian([line(uneven((rows ** (1 / 3) + 1) / 3), 3).only(INTERIOR)] * 3))


def stretched(rows: float) -> Generated:
    """Diffusion in trilinear elements that get a thousand times thinner towards a wall."""
    cells = round(rows ** (1 / 3))
    layers = np.r_[0, np.geomspace(1e-3, 1, cells).cumsum()] / cells
    across = line(uneven(cells), 1).only(BUT_FIRST)
    return Generated(laplacian([across, across, line(layers, 1).only(BUT_FIRST)]))


def kkt(rows: float) -> Generated:
    """A late interior-point step for the bounded control of a heated square: states, controls, multipliers.
    The barrier's terms span twelve orders of magnitude."""
    heat = systems.star(rows / 3, 2).matrix
    n, random = heat.shape[0], np.random.default_rng(1)
    hessian = sp.diags(np.repeat([1, 1e-2], n) + 10 ** random.uniform(-6, 6, 2 * n))
    jacobian = sp.hstack([heat, -sp.identity(n)])
    return Generated(sp.bmat([[hessian, jacobian.T], [jacobian, -1e-8 * sp.identity(n)]]))


def advection(rows: float) -> Generated:
    """An oblique wind at Péclet number 10⁵, in trilinear elements with streamline diffusion."""
    cells = rows ** (1 / 3)
    space, wind = [line(uneven(cells), 1).only(BUT_FIRST)] * 3, [0.8, 0.5, 0.33]
    carried = sum(wind[b] * integral(space, space, None, b) for b in range(3))
    streamline = sum(wind[a] * wind[b] * integral(space, space, a, b) for a, b in np.ndindex(3, 3))
    return Generated(1e-5 * laplacian(space) + carried + streamline / (2 * cells))


def reservoir(rows: float) -> Generated:
    """A Newton step of a fully implicit water flood, with mobilities taken upwind. Each cell has a pressure
    and a saturation, and balances of both phases together and of the water."""
    n = round((rows / 2) ** (1 / 3))
    inner = sp.vstack([along(axis, differences(n - 1), n, 3) for axis in range(3)]).tocsr()
    transmissibility = 2 / (abs(inner) @ log_normal(n, 2))
    distance = np.indices((n, n, n)).sum(axis=0).ravel() / (3 * n)
    saturation = 0.5 - 0.35 * np.tanh(10 * (distance - 0.4))
    drop = -inner @ (np.log(log_normal(n, 0.3))[::-1] - 3 * n * distance)
    upwind = (sp.diags(-np.sign(drop)) @ inner).maximum(0)

    def phase(mobility: Array, slope: Array, storage: float) -> list[Sparse]:
        by_pressure = inner.T @ sp.diags(transmissibility * (upwind @ mobility)) @ inner
        by_saturation = -inner.T @ sp.diags(transmissibility * drop) @ upwind @ sp.diags(slope)
        return [by_pressure + 1e-5 * sp.identity(n**3), by_saturation + storage * sp.identity(n**3)]

    water = phase(saturation**2, 2 * saturation, 1)
    oil = phase((1 - saturation) ** 2 / 3, -2 * (1 - saturation) / 3, -1)
    return Generated(by_nodes([[w + o for w, o in zip(water, oil, strict=True)], [*water]]))


def euler(rows: float) -> Generated:
    """An implicit step at Courant number 50 of Euler's equations about a subsonic stream, with split fluxes.
    Each cell has a density, three velocities and a pressure; the speed of sound is one."""
    n = round((rows / 5) ** (1 / 3))
    widths = np.diff(uneven(n, n))
    behind, ahead = (sp.diags(1 / widths) @ (sp.eye(n) - sp.eye(n, k=k)) for k in (-1, 1))
    matrix = sp.identity(5 * n**3) / 50
    for axis, speed in enumerate((0.5, 0.2, -0.1)):
        jacobian = speed * np.eye(5)
        jacobian[0, 1 + axis] = jacobian[1 + axis, 4] = jacobian[4, 1 + axis] = 1
        speeds, waves = np.linalg.eig(jacobian)
        for difference, part in ((behind, speeds.real.clip(min=0)), (ahead, -speeds.real.clip(max=0))):
            matrix += sp.kron(
                along(axis, difference, n, 3), (waves * part @ np.linalg.inv(waves)).real, "csr"
            )
    return Generated(matrix)


@dataclass(frozen=True)
class Kind:
    rows: float
    generate: Callable[[float], Generated]
    structure: Structure
    block_size: int = 1  # Blocks of this size are stored whole, with their zeros.


KINDS = {
    "stokes": Kind(8e4, stokes, Structure.SYMMETRIC),
    "stabilised": Kind(1.2e5, stabilised, Structure.SYMMETRIC),
    "oseen": Kind(1.2e5, oseen, Structure.GENERAL),
    "darcy": Kind(3e5, darcy, Structure.SYMMETRIC),
    "poroelasticity": Kind(1.2e5, poroelasticity, Structure.SYMMETRIC),
    "maxwell": Kind(1.2e5, maxwell, Structure.DEFINITE),
    "helmholtz": Kind(2.5e5, helmholtz, Structure.SYMMETRIC),
    "rollers": Kind(8e4, rollers, Structure.GENERAL, block_size=3),
    "rubber": Kind(2.5e4, rubber, Structure.DEFINITE, block_size=3),
    "plate": Kind(2e5, plate, Structure.DEFINITE, block_size=3),
    "tricubic": Kind(8e4, tricubic, Structure.DEFINITE),
    "stretched": Kind(3e5, stretched, Structure.DEFINITE),
    "kkt": Kind(3e5, kkt, Structure.SYMMETRIC),
    "advection": Kind(3e5, advection, Structure.GENERAL),
    "reservoir": Kind(4e5, reservoir, Structure.GENERAL, block_size=2),
    "euler": Kind(3e5, euler, Structure.GENERAL, block_size=5),
}


@dataclass(frozen=True)
class System:
    name: str
    path: Path  # The matrix and then b, in PETSc's format.
    hints: dict[str, Path]  # The coordinates and the gradient, where a user would have them.


def assemble(kind: Kind, made: Generated) -> Sparse:
    # Products of sparse matrices are symmetric only up to rounding.
    general = kind.structure == Structure.GENERAL
    matrix = sp.csr_matrix(made.matrix if general else (made.matrix + made.matrix.T) / 2)
    matrix.eliminate_zeros()
    return matrix.tobsr((kind.block_size, kind.block_size)).tocsr().sorted_indices()


def prepare(name: str, scale: float, cache: Path) -> System:
    """Makes the system's files, unless they are there."""
    kind, path = KINDS[name], cache / f"{name}-{scale:g}.petsc"
    hints = {hint: path.with_suffix(f".{hint}.petsc") for hint in ("coordinates", "gradient")}
    if not path.exists():
        made = kind.generate(kind.rows * scale)
        if made.coordinates is not None:
            petsc_files.write(hints["coordinates"], None, list(made.coordinates.T))
        if made.gradient is not None:
            gradient = sp.csr_matrix(made.gradient)
            gradient.eliminate_zeros()
            petsc_files.write(hints["gradient"], gradient.sorted_indices(), [])
        matrix = assemble(kind, made)
        petsc_files.write(path, matrix, [np.random.default_rng(2).uniform(-1, 1, matrix.shape[0])])
    return System(name, path, {hint: file for hint, file in hints.items() if file.exists()})


def for_direct_peers(system: System, scale: float) -> direct_systems.System:
    """The same matrix, in the file that they read."""

    def read(_: float) -> Generated:
        return Generated(petsc_files.read_system(system.path)[0])

    kind = KINDS[system.name]
    stored = direct_systems.Kind(kind.rows, read, kind.structure, solid=False)
    return direct_systems.prepare(system.name, stored, scale, system.path.parent)
