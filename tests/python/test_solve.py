"""Run against the installed wheel; see scripts/test-install.sh."""

import os
import pickle
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import linden


def laplacian(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.csr_array(sp.kronsum(line, line))


def residual(a, x, b):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)


A = laplacian(40)
N = A.shape[0]
RANDOM = np.random.default_rng(1)
B = RANDOM.standard_normal(N)
SKEWED = sp.csr_array(A + sp.diags([0.5, -0.5], [-1, 1], A.shape))
PLAIN = {"method": "cg", "preconditioner": "none"}


class Solving(unittest.TestCase):
    def assert_solves(self, a, b, tolerance=1e-8):
        solution = linden.solve(a, b)
        self.assertEqual(solution.x.shape, np.shape(b))
        self.assertLessEqual(residual(a, solution.x, b), tolerance)
        return solution

    def test_every_format(self):
        for form in ("csr", "csc", "coo", "bsr", "dia", "lil", "dok"):
            for kind in ("matrix", "array"):
                with self.subTest(form=form, kind=kind):
                    self.assert_solves(getattr(sp, f"{form}_{kind}")(SKEWED), B)
        self.assert_solves(np.array([[2, 1], [0, 3]]), [1, 2])

    def test_dtypes(self):
        self.assertEqual(self.assert_solves(A.astype(np.int8), np.arange(N)).x.dtype, np.float64)
        self.assertEqual(self.assert_solves(A.astype(np.float32), B).x.dtype, np.float64)
        self.assertEqual(
            self.assert_solves(A.astype(np.float32), B.astype(np.float32), 2e-5).x.dtype, np.float32
        )
        self.assert_solves(sp.csc_array(SKEWED + 1j * sp.eye(N, k=3) / 9), B)
        self.assert_solves(A, B + 1j * B[::-1])
        self.assert_solves(A, B.astype(">f8"))

    def test_wide_unsorted_and_repeated_indices_are_left_as_they_were(self):
        a = sp.csr_array((np.array([1.0, 2, 2, 3]), np.array([1, 0, 0, 1]), np.array([0, 3, 4])))
        a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.int64)
        np.testing.assert_allclose(linden.solve(a, [5, 3]), [1, 1])
        self.assertEqual(list(a.indices), [1, 0, 0, 1])

    def test_strides_and_columns(self):
        table = RANDOM.standard_normal((N, 4))
        for b in (
            table,
            table[:, 1],
            table[::-1, ::2],
            np.asfortranarray(table),
            table[:, :1],
            table + 1j * table**2,
        ):
            self.assert_solves(A, b)

    def test_the_guess_is_used_and_left_alone(self):
        first = linden.solve(A, B)
        self.assertAlmostEqual(first.residual, residual(A, first.x, B), delta=1e-12)
        self.assertEqual(linden.solve(A, B, first.x).iterations, 0)
        guess = np.ones(N)
        linden.solve(A, B, guess)
        self.assertTrue(np.all(guess == 1))

    def test_a_config_repeats_the_solve(self):
        first = linden.solve(A, B, tolerance=1e-4, method={"type": "gmres", "restart": np.int64(7)})
        np.testing.assert_array_equal(linden.solve(A, B, config=first.config).x, first.x)

    def test_a_failure_raises(self):
        with self.assertRaisesRegex(linden.ConvergenceError, "max_iterations after 3") as caught:
            linden.solve(A, B, max_iterations=3, **PLAIN)
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).result.x.shape, (N,))
        self.assertEqual(
            linden.solve(A, B, callback=lambda k, _: k < 2, check=False, **PLAIN).status, "stopped"
        )

    def test_bad_arguments_are_named(self):
        def spoilt(name, place, value, form="csr"):
            a = A.asformat(form, copy=True)
            getattr(a, name)[place] = value
            return a

        for words, a, b, settings in (
            ("A.indptr decreases", spoilt("indptr", 5, 1), B, {}),
            (r"A.indices\[7\] is 9999", spoilt("indices", 7, 9999, "csc"), B, {}),
            (r"A.row\[0\] is -1", spoilt("row", 0, -1, "coo"), B, {}),
            (r"A.data\[2\] is not a finite", spoilt("data", 2, np.nan), B, {}),
            ("A has shape", A[:, 1:], B, {}),
            ("A has dtype object", None, B, {}),
            ("b has shape", A, B[1:], {}),
            ("b has dtype", A, B.astype(str), {}),
            ("b holds a number that is not finite", A, B * np.inf, {}),
            ("x0 has shape", A, B, {"x0": B[1:]}),
            ("coordinates", A, B, {"coordinates": np.ones((7, 2))}),
            ("did you mean.*tolerance", A, B, {"tolerence": 1e-3}),
            ("threads", A, B, {"threads": -1}),
        ):
            with self.subTest(words), self.assertRaisesRegex((linden.InputError, TypeError), words):
                linden.solve(a, b, **settings)


class Reusing(unittest.TestCase):
    def test_a_solver_keeps_its_own_matrix_until_it_is_updated(self):
        a = A.copy()
        solver = linden.Solver(a)
        a.data *= 2
        self.assertLessEqual(residual(A, solver.solve(B).x, B), 1e-8)
        self.assertEqual(solver.solve(B).setup_seconds, 0)
        solver.update(a)
        self.assertLessEqual(residual(a, solver.solve(B).x, B), 1e-8)
        with self.assertRaisesRegex(linden.InputError, "A has shape"):
            solver.update(laplacian(3))

    def test_its_preconditioner_serves_scipy(self):
        order = RANDOM.permutation(300**2)
        a, steps = laplacian(300)[order][:, order], []
        b = 1e-30 * RANDOM.standard_normal(a.shape[0])
        x, info = spla.cg(a, b, M=linden.Solver(a).preconditioner, atol=0, callback=steps.append)
        self.assertEqual(info, 0)
        self.assertLess(residual(a, x, b), 2e-5)
        self.assertLess(len(steps), 20)

    def test_threads_solve_at_once(self):
        shared = linden.Solver(A)
        with ThreadPoolExecutor(2) as pool:
            own = pool.map(lambda k: linden.solve(k * A, k * B).x, range(1, 7))
            common = pool.map(lambda _: shared.solve(B).x, range(6))
        for x in (*own, *common):
            self.assertLessEqual(residual(A, x, B), 1e-8)

    def test_a_signal_stops_a_factorization(self):
        line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (70, 70))
        factors = linden.Factorization(sp.kronsum(sp.kronsum(line, line), line), factor=False, threads=1)
        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            factors.factor()
        with self.assertRaisesRegex(linden.InputError, "not been factored"):
            factors.slogdet()

    def test_another_thread_runs_meanwhile_and_can_interrupt(self):
        line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (10**6, 10**6))
        solver = linden.Solver(line, tolerance=0, max_iterations=10**9, max_seconds=60, **PLAIN)
        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            solver.solve(np.ones(10**6))
        # Had the solve run to its limit, its set-up would have been reported by now.
        self.assertGreater(solver.solve(np.zeros(10**6)).setup_seconds, 0)

    def test_a_callback_cannot_reenter(self):
        solver = linden.Solver(A, **PLAIN)
        with self.assertRaisesRegex(RuntimeError, "own callback"):
            solver.solve(B, callback=lambda *_: solver.solve(B))
        self.assertTrue(solver.solve(B).converged)


class Verdict(unittest.TestCase):
    def test_a_complex_b_is_judged_as_one_vector(self):
        neumann = sp.csr_array([[1.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
        b = np.array([1, 0, -1]) + 1e-14j * np.array([1, 0, 0])
        solution = linden.solve(neumann, b)
        self.assertAlmostEqual(solution.residual, residual(neumann, solution.x, b), delta=1e-15)
        both = linden.solve(A, B + 1j * B[::-1], tolerance=0, absolute_tolerance=1e-3, **PLAIN)
        self.assertLessEqual(np.linalg.norm(B + 1j * B[::-1] - A @ both.x), 1e-3)

    def test_few_digits_draw_a_warning(self):
        line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (150, 150))
        beam, x = line @ line, np.random.default_rng(1).random(150)
        with self.assertWarns(scipy.linalg.LinAlgWarning):
            solution = linden.solve(beam, beam @ x, tolerance=1e-4, **PLAIN)
        self.assertEqual(len(solution.warnings), 1)
        asked = linden.solve(beam, beam @ x, error_tolerance=1e-7, **PLAIN)
        self.assertLess(np.linalg.norm(asked.x - x) / np.linalg.norm(x), 3e-6)

    def test_a_b_beyond_single_precision_is_refused(self):
        solver = linden.Solver(A.astype(np.float32))
        for size in (1e-50, 1e50):
            self.assertRaisesRegex(linden.InputError, "float32", solver.solve, size * B)

    def test_update_forgets_a_failure(self):
        line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (1200, 1200), format="csr")
        units, b = sp.diags(10 ** RANDOM.uniform(-10, 10, 1200)), np.ones(1200)
        solver = linden.Solver(units @ line)
        self.assertEqual(solver.solve(b, check=False).status, "stagnated")
        solver.update(line @ units)
        self.assertEqual(solver.solve(b).method, linden.solve(line @ units, b).method)


class LikeScipy(unittest.TestCase):
    def test_iterative_solvers(self):
        jacobi = sp.diags(1 / A.diagonal())
        for function, a in ((linden.cg, A), (linden.gmres, SKEWED), (linden.bicgstab, SKEWED)):
            for given, extra in ((a, {}), (a, {"M": jacobi}), (spla.aslinearoperator(a), {})):
                with self.subTest(function=function, extra=extra):
                    x, info = function(given, B[:, None], rtol=1e-7, **extra)
                    self.assertEqual((info, x.shape), (0, (N,)))
                    self.assertLessEqual(residual(a, x, B), 1e-7)

    def test_the_callback_sees_x(self):
        seen = []
        x, _ = linden.cg(A, B, callback=lambda xk: seen.append(xk.copy()))
        np.testing.assert_array_equal(seen[-1], x)

    def test_gmres_calls_back_as_scipy_does(self):
        settings = {"M": sp.identity(N), "restart": 5, "rtol": 1e-6}
        norms, iterates = [], []
        linden.gmres(SKEWED, B, callback=norms.append, callback_type="pr_norm", **settings)
        self.assertLessEqual(norms[-1], 1e-6)
        x, _ = linden.gmres(
            SKEWED, B, callback=lambda xk: iterates.append(xk.copy()), callback_type="x", **settings
        )
        self.assertEqual(len(iterates), -(-len(norms) // 5))
        self.assertAlmostEqual(residual(SKEWED, iterates[0], B), norms[4])
        np.testing.assert_array_equal(iterates[-1], x)

    def test_a_failure_warns(self):
        with self.assertWarns(linden.ConvergenceWarning):
            self.assertEqual(linden.cg(A, B, rtol=1e-12, maxiter=2)[1], 2)

    def test_spsolve_gives_the_same_answer_in_every_form(self):
        wanted = spla.spsolve(sp.csc_matrix(SKEWED), B)
        for form in (sp.csr_array, sp.csc_array, sp.coo_array, sp.lil_array):
            np.testing.assert_allclose(linden.spsolve(form(SKEWED), B), wanted, atol=1e-9)
        both = linden.spsolve(SKEWED, np.column_stack([B, 2 * B]))
        np.testing.assert_allclose(both, np.column_stack([wanted, 2 * wanted]), atol=1e-9)
        np.testing.assert_allclose(linden.spsolve(SKEWED, 1j * B), 1j * wanted, atol=1e-9)
        np.testing.assert_allclose(linden.spsolve(1j * SKEWED, B), -1j * wanted, atol=1e-9)

    def test_spsolve(self):
        np.testing.assert_allclose(linden.spsolve(SKEWED, B), spla.spsolve(SKEWED, B), atol=1e-9)
        self.assertTrue(sp.issparse(linden.spsolve(A, sp.eye(N, 2))))
        with self.assertRaisesRegex(linden.ConvergenceError, "singular"):
            linden.spsolve(sp.csr_array([[1.0, 1], [1, 1]]), [1, 2])
