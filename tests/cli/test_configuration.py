"""Ginkgo's files and flat files through --config, and the programs that use the subassembled interface."""

import json

from running import BUILD, CommandTest, needs_mpi

GINKGO = {
    "type": "solver::Gmres",
    "criteria": {"iteration": 500, "relative_residual_norm": 1e-11},
    "preconditioner": {"type": "preconditioner::Schwarz", "local_solver": {"type": "preconditioner::Jacobi"}},
}
SOLVE = ("solve", "stencil:5:12", "--config")


class Configuration(CommandTest):
    def test_ginkgo_file_with_flags_on_top(self):
        file = self.put("g.json", json.dumps(GINKGO))
        run = self.json(*SOLVE, file)
        self.assertEqual((run["method"], run["config"]["method"]["restart"]), ("gmres + schwarz", 100))
        self.assertLessEqual(run["residual"], 1e-11)
        again = self.json(*SOLVE, self.put("again.json", json.dumps(run["config"])))
        self.assertEqual((again["iterations"], again["residual"]), (run["iterations"], run["residual"]))
        config = self.json(*SOLVE, file, "--tolerance", "1e-3", "--set", "method.restart=9")["config"]
        self.assertEqual((config["tolerance"], config["method"]["restart"]), (1e-3, 9))

    def mpp_file(self):
        (self.folder / "conf").mkdir()
        self.put("conf/g.json", json.dumps(GINKGO))
        lines = ["max_iterations = 77", "LinearSolver = ginkgo;", "Preconditioner = NoPreconditioner;"]
        lines += ["executor = reference # or omp", "GinkgoConfigFile = g.json;"]
        return self.put("conf/m++.conf", "\ufeff" + "\r\n".join(lines))

    def test_mpp_file(self):
        file = self.mpp_file()
        run = self.json(*SOLVE, file)
        self.assertEqual((run["backend"], run["method"]), ("reference", "gmres + schwarz"))
        self.assertEqual(run["config"]["max_iterations"], 77)
        self.assertEqual(self.json(*SOLVE, file, "--backend", "cpu")["backend"], "cpu")

    @needs_mpi
    def test_mpp_file_on_ranks(self):
        run = self.json(*SOLVE, self.mpp_file(), ranks=2)
        self.assertEqual((run["backend"], run["ranks"], run["status"]), ("reference", 2, "converged"))

    def test_flat_file(self):
        lines = ["// Mine", 'method.restart="7"', "", "\tmethod = 'gmres'", "preconditioner = ilu0"]
        text = "\n".join([*lines, "tolerance = 1E-6"])
        config = self.json(*SOLVE, self.put("a.conf", text))["config"]
        self.assertEqual((config["method"]["restart"], config["preconditioner"]["type"]), (7, "ilu0"))
        self.assertEqual(config["tolerance"], 1e-6)

    def test_faults_name_their_line(self):
        for text, *phrases in [
            ("\nmetod = cg", "a.conf:2", 'did you mean "method"'),
            ("method cg", "a.conf:1", "key = value"),
            ("tolerance = 0,001", "a.conf:1", "0,001"),
            ("method = cg\nmethod = gmres", "a.conf:2", "a.conf:1"),
            ("executor = opencl", "a.conf:1", "omp"),
            ("LinearSolver = LS", "a.conf:1", "method = NAME"),
            ("GinkgoConfigFile = gone.json", "a.conf:1", "gone.json"),
            ('{"type":\n"solver::Cgs"}', "a.conf:2", "solver::Cgs", "solver::Bicgstab"),
        ]:
            with self.subTest(text):
                self.assert_refused([*SOLVE, self.put("a.conf", text)], *phrases)


class SubassembledSystems(CommandTest):
    def error(self, cells, ranks):
        done = self.execute(BUILD / "examples/subassembled", cells, ranks=ranks)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return float(done.stdout.split()[-1])

    @needs_mpi
    def test_example_converges_with_second_order_on_any_ranks(self):
        coarse = self.error(20, 1)
        self.assertAlmostEqual(self.error(20, 3), coarse, delta=1e-7)
        self.assertAlmostEqual(coarse / self.error(40, 3), 4, delta=0.1)

    def test_benchmark_solves_its_samples(self):
        done = self.execute(BUILD / "benchmarks/handover/handover", 9, 1)
        self.assertEqual((done.returncode, done.stdout.count("% |")), (0, 4), done.stderr)
