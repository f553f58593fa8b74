"""Times DOLFINx's assembly of a SUPG transport matrix on a distorted cube: ELEMENT SIDE, under mpirun."""

import json
import sys
import time

import dolfinx.fem.petsc
import numpy as np
import ufl
from mpi4py import MPI

# The cell, and the degree of the rule that has as many points as Linden's.
CELLS = {"hex8": (dolfinx.mesh.CellType.hexahedron, 3), "tet4": (dolfinx.mesh.CellType.tetrahedron, 2)}


def main() -> None:
    (cell, degree), side = CELLS[sys.argv[1]], int(sys.argv[2])
    comm = MPI.COMM_WORLD
    cube = dolfinx.mesh.create_unit_cube(comm, side, side, side, cell)
    points = cube.geometry.x
    points += 0.1 / side * np.sin(1e3 * points @ np.array([[1, 2, 3], [5, 7, 11], [13, 17, 19]]))

    space = dolfinx.fem.FunctionSpace(cube, ("Lagrange", 1))
    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    velocity = dolfinx.fem.Constant(cube, np.array([1.0, 2.0, 3.0]))
    diffusion, reaction = dolfinx.fem.Constant(cube, 0.01), dolfinx.fem.Constant(cube, 1.0)
    tau = dolfinx.fem.Constant(cube, 1 / (0.04 * side**2 + 2 * 14**0.5 * side + 1))
    residual = ufl.inner(velocity, ufl.grad(u)) + reaction * u
    tested = v + tau * ufl.inner(velocity, ufl.grad(v))
    integrand = diffusion * ufl.inner(ufl.grad(u), ufl.grad(v)) + residual * tested
    form = dolfinx.fem.form(
        integrand * ufl.dx(degree=degree), jit_params={"cffi_extra_compile_args": ["-O3", "-march=native"]}
    )

    matrix = dolfinx.fem.petsc.create_matrix(form)
    best = np.inf
    for _ in range(4):
        comm.barrier()
        start = time.perf_counter()
        matrix.zeroEntries()
        dolfinx.fem.petsc.assemble_matrix(matrix, form)
        matrix.assemble()
        best = min(best, comm.allreduce(time.perf_counter() - start, MPI.MAX))

    ones, product = matrix.createVecs()
    ones.set(1)
    matrix.mult(ones, product)
    report = {
        "seconds": best,
        "cells": cube.topology.index_map(3).size_global,
        "sum": product.sum(),
        "version": f"DOLFINx {dolfinx.__version__}",
    }
    if comm.rank == 0:
        print(json.dumps(report))


if __name__ == "__main__":
    main()
