"""Written against version 0.1.0. See README.md before changing it."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse.linalg
from numpy.testing import assert_allclose

import linden

A = scipy.sparse.csr_array(scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], shape=(50, 50)))
X = np.arange(1.0, 51.0)
B = A @ X
CASE = {
    "mesh": {"box": {"cells": [4]}},
    "equation": {"diffusion": 1},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 2}},
    "probes": {"middle": [0.5]},
}


class Released(unittest.TestCase):
    def test_solve(self) -> None:
        found = linden.solve(A, B, None, method="cg", preconditioner="jacobi", backend="cpu", threads=1)
        self.assertIsInstance(found, linden.Solution)
        assert_allclose(found, X, atol=1e-5)
        self.assertEqual((found.converged, found.status, found.message), (True, "converged", ""))
        self.assertEqual((found.method, len(found.history)), ("cg + jacobi", found.iterations + 1))
        self.assertLess(max(found.residual, found.backward_error), 1e-8)
        self.assertGreater(found.setup_seconds + found.solve_seconds, 0)
        self.assertEqual(linden.solve(A, B, config=found.config).iterations, found.iterations)
        self.assertTrue(linden.solve(A, B).reason)
        assert_allclose(linden.solve(A * 1j, B).x, -1j * X, atol=1e-5)

    def test_solver(self) -> None:
        solver = linden.Solver(A, coordinates=X[:, None], dtype=np.float64, tolerance=1e-12)
        self.assertEqual((solver.shape, solver.dtype), ((50, 50), np.float64))
        solver.update(2 * A)
        assert_allclose(solver.solve(np.column_stack([B, 2 * B])).x, np.column_stack([X / 2, X]))
        assert_allclose(scipy.sparse.linalg.cg(2 * A, B, M=solver.preconditioner)[0], X / 2, atol=1e-2)

    def test_failures(self) -> None:
        solver = linden.Solver(A, method="cg", preconditioner="none", max_iterations=3)
        stopped = solver.solve(B, x0=0 * B, callback=lambda iteration, _: iteration < 2, check=False)
        self.assertEqual((stopped.status, stopped.iterations), ("stopped", 2))
        with self.assertRaises(linden.ConvergenceError) as caught:
            solver.solve(B)
        self.assertEqual(caught.exception.result.status, "max_iterations")
        with self.assertRaisesRegex(linden.InputError, "tolerence"):
            linden.solve(A, B, tolerence=1)
        with self.assertWarns(linden.ConvergenceWarning):
            linden.cg(A, B, maxiter=1, M=scipy.sparse.identity(50))
        self.assertTrue(
            issubclass(linden.InputError, ValueError) and issubclass(linden.ResourceError, Exception)
        )
        self.assertRegex(linden.__version__, r"^\d+\.\d+")

    def test_as_scipy(self) -> None:
        for iterate in (linden.cg, linden.gmres, linden.bicgstab):
            for operator in (A, scipy.sparse.linalg.aslinearoperator(A)):
                x, info = iterate(
                    operator, B, x0=None, rtol=1e-10, atol=0.0, maxiter=99, M=None, callback=None
                )
                self.assertEqual(info, 0)
                assert_allclose(x, X, atol=1e-6)
        assert_allclose(linden.spsolve(A, B), X)

    def test_files(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        scipy.io.mmwrite(folder / "a.mtx", A)
        np.save(folder / "b.npy", B)
        assert_allclose(linden.read(folder / "a.mtx") @ X, linden.read_vector(folder / "b.npy"))

    def test_cases(self) -> None:
        run = linden.simulate(CASE, output="", check=True)
        self.assertIsInstance(run, linden.Simulation)
        assert_allclose(run.u, 2 * run.points[:, 0], atol=1e-7)
        self.assertEqual((run.status, run.cells["line2"].shape), ("converged", (4, 2)))
        self.assertAlmostEqual(run.report["probes"]["middle"], 1)
        random = CASE | {"random": {"g": {"length": 0.6}}, "equation": {"diffusion": "exp(g)"}}
        study = linden.sample(random, samples=32, seed=3, fields=True)
        self.assertIsInstance(study, linden.Sampling)
        middle = np.argmin(abs(study.points[:, 0] - 0.5))
        self.assertAlmostEqual(study.mean["u"][middle], study.quantities["middle"]["mean"], 6)
        self.assertGreater(study.variance["u"][middle], 0)


if __name__ == "__main__":
    unittest.main()
