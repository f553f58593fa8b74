"""Run against the installed wheel; see scripts/test-install.sh."""

import unittest

import numpy as np
import scipy.sparse as sp

import linden


def chain(n):
    return sp.csc_array(sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n)))


def random_dense(rng, m, n, dtype=float):
    a = rng.standard_normal((m, n)) + (1j * rng.standard_normal((m, n)) if dtype is complex else 0)
    return a * (rng.random((m, n)) < 0.2) + 3 * np.eye(m, n)


class Factorizations(unittest.TestCase):
    def test_answers_agree_with_numpy(self):
        rng = np.random.default_rng(1)
        for dtype in (float, complex):
            a, b = random_dense(rng, 30, 30, dtype), random_dense(rng, 30, 4, complex)
            factors = linden.Factorization(sp.coo_array(a))
            for trans, op in (("N", a), ("T", a.T), ("H", a.conj().T)):
                np.testing.assert_allclose(
                    factors.solve(b, trans=trans).x, np.linalg.solve(op, b), atol=1e-11
                )
            np.testing.assert_allclose(factors.slogdet(), np.linalg.slogdet(a))
            self.assertTrue(1 / 3 < factors.condition_estimate() / np.linalg.cond(a, 1).real < 1.001)
            self.assertEqual(factors.null_space().shape, (30, 0))
            hermitian = a + a.conj().T - 6 * np.eye(30)
            factors.refactor(hermitian)
            w = np.linalg.eigvalsh(hermitian)
            self.assertEqual(factors.inertia, ((w > 0).sum(), (w < 0).sum(), 0))

    def test_the_cost_comes_before_the_factors(self):
        factors = linden.Factorization(linden.Matrix(chain(10), dtype=np.float32), factor=False)
        self.assertEqual(factors.cost.entries, 30)
        self.assertRaisesRegex(linden.InputError, "not been factored", factors.slogdet)
        factors.factor()
        x = factors.solve(chain(10) @ np.ones(10)).x
        self.assertEqual((x.dtype, x.tolist()), (np.float32, [1] * 10))

    def test_a_singular_matrix_gives_its_rank_and_no_wrong_answer(self):
        rng = np.random.default_rng(2)
        half = random_dense(rng, 20, 17)
        a = half @ half.T
        factors = linden.Factorization(a)
        self.assertEqual((factors.rank(), factors.unmatched_row()), (17, None))
        np.testing.assert_allclose(a @ factors.null_space(), np.zeros((20, 3)), atol=1e-11)
        with self.assertWarnsRegex(linden.ConvergenceWarning, "uncertain"):
            self.assertEqual(factors.inertia, (17, 0, 3))
        for solve in (factors.solve, linden.splu(a).solve):
            self.assertRaisesRegex(linden.ConvergenceError, "singular", solve, np.ones(20))

    def test_scipys_names(self):
        a, b = chain(50) + sp.diags([0.4j], [1], (50, 50)), np.arange(50.0)
        np.testing.assert_allclose(a.conj().T @ linden.splu(a).solve(b, trans="H"), b, atol=1e-9)
        np.testing.assert_allclose(a @ linden.factorized(a)(b), b, atol=1e-9)
        lu = linden.splu(chain(4))
        self.assertEqual((lu.shape, lu.inertia), ((4, 4), (4, 0, 0)))
        np.testing.assert_allclose(lu.slogdet(), (1, np.log(5)))
        self.assertRaisesRegex(RuntimeError, "index 1", linden.splu, np.diag([1.0, 0.0]))

    def test_least_squares_agrees_with_numpy(self):
        rng = np.random.default_rng(3)
        for m, n in ((40, 12), (12, 40)):
            for dtype in (float, complex):
                a, b = random_dense(rng, m, n, dtype), random_dense(rng, m, 2, complex)
                for rhs in (b, b[:, 0].real):
                    wanted = np.linalg.lstsq(a, rhs, rcond=None)[0]
                    np.testing.assert_allclose(linden.lstsq(sp.csc_array(a), rhs).x, wanted, atol=1e-12)

    def test_bad_arguments_are_named(self):
        factors = linden.Factorization(chain(3))
        self.assertRaisesRegex(linden.InputError, "3 by 2", linden.Factorization, np.ones((3, 2)))
        self.assertRaisesRegex(linden.InputError, "shape", factors.refactor, chain(4))
        self.assertRaisesRegex(TypeError, "complex", factors.refactor, 1j * chain(3))
        self.assertRaisesRegex(linden.InputError, "trans", factors.solve, np.ones(3), trans="C")
        self.assertRaisesRegex(linden.InputError, "not finite", factors.solve, [1, np.nan, 1])
        self.assertRaisesRegex(linden.InputError, "3 rows", linden.lstsq, np.ones((3, 2)), np.ones(2))
