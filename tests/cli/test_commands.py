import math

from running import BANNER, LINDEN, ROOT, SMALL, CommandTest, needs_mpi


class Usage(CommandTest):
    def test_help_has_examples(self):
        for words in ([], ["solve"], ["info"], ["options"], ["bench"], ["bench", "spmv"], ["wafer"]):
            self.assert_holds(self.text(*words, "--help"), "Examples:", " ".join(["  linden", *words]))
        self.assertRegex(self.text("--version"), r"^linden \d+\.\d+\.\d+\n$")

    def test_mistakes_are_named(self):
        self.assert_refused([], "command is needed", "solve")
        self.assert_refused(["solv"], 'did you mean "solve"')
        self.assert_refused(["bench"], "spmv")
        self.assert_refused(["solve"], "MATRIX")
        words = ["solve", "stencil:5:2"]
        self.assert_refused([*words, "b.mtx"], "unexpected", "b.mtx")
        self.assert_refused([*words, "--tolerence=1"], 'did you mean "--tolerance"')
        self.assert_refused([*words, "--rhs"], "--rhs")
        self.assert_refused([*words, "--rhs", ""], "--rhs", "empty")
        self.assert_refused([*words, "--precision", "half"], "half", "single")
        self.assert_refused([*words, "--backend", "abacus"], "abacus")
        self.assert_refused([*words, "--threads", "-1"], "threads", "-1")
        self.assert_refused([*words, "--set", "tolerance"], "KEY.PATH=VALUE")


class Info(CommandTest):
    def test_a_symmetric_matrix_from_a_pipe(self):
        wanted = {"rows": 3, "columns": 3, "nonzeros": 7, "field": "real", "symmetric": True}
        report = self.json("info", "/dev/stdin", input=SMALL)
        self.assertEqual({key: report[key] for key in wanted}, wanted)
        self.assertAlmostEqual(report["frobenius_norm"], math.sqrt(52))
        self.assert_holds(self.text("info", self.put("a.mtx", SMALL)), "3 rows", "Matrix Market", "symmetric")

    def test_a_rectangular_matrix(self):
        report = self.json("info", self.put("a.mtx", BANNER + "1 2 2\n1 1 3\n1 2 4\n"))
        self.assertEqual((report["columns"], report["symmetric"], report["frobenius_norm"]), (2, False, 5))

    def test_warns_of_both_triangles(self):
        done = self.execute(LINDEN, "info", self.put("a.mtx", SMALL.replace("general", "symmetric")))
        self.assertEqual(done.returncode, 0)
        self.assert_holds(done.stderr, "warning", "a.mtx:2", "both triangles")


class BenchSpmv(CommandTest):
    def test_the_figures_agree_and_the_product_is_right(self):
        x = self.put_vector("x.mtx", [1, 2, 3])
        words = ["bench", "spmv", self.put("a.mtx", SMALL), "--vector", x, "-o", "y.mtx"]
        report = self.json(*words, "--backend", "cpu", "--set", "storage.format=csr")
        self.assert_vector("y.mtx", [2, 4, 10], within=0)
        self.assertTrue(report["format"].startswith("csr"))
        self.assertAlmostEqual(report["gflops"] * 1e9 * report["seconds"], 14)
        moved = report["roofline_fraction"] * report["roof_bytes_per_second"] * report["seconds"]
        self.assertAlmostEqual(moved, report["bytes"])
        self.assertGreater(report["setup_seconds"], 0)

    def test_summary(self):
        summary = self.text("bench", "spmv", "stencil:7:5", "--backend", "reference", "--precision", "single")
        self.assert_holds(summary, "Gflop/s", "roof", "single precision")

    @needs_mpi
    def test_a_rectangular_matrix_on_more_ranks_than_rows(self):
        a, x = (
            self.put("a.mtx", BANNER + "2 3 2\n1 3 5\n2 1 7\n"),
            self.put_vector("x.mtx", [1, 2, 3], [1, 1, 1]),
        )
        self.json("bench", "spmv", a, "--vector", x, "-o", "y.mtx", "--backend", "reference", ranks=3)
        self.assert_vector("y.mtx", [15, 7, 5, 7], within=0)


class Options(CommandTest):
    def test_lists_every_level(self):
        self.assert_holds(self.text("options"), "tolerance=1e-08", "method=cg", "method.flexible=false")
        self.assertIn("storage.format", [option["key"] for option in self.json("options")["general"]])

    def test_the_reference_page_is_current(self):
        page = (ROOT / "docs" / "reference" / "options.md").read_text(encoding="utf-8")
        self.assertTrue(
            page == self.text("options", "--markdown"), "docs/reference/options.md is stale: run `make docs`"
        )
