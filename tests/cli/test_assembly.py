from running import BUILD, CommandTest, needs_mpi

SMALL = ("bench", "assembly", "--elements", "tri6,hex8", "--cells", "8,512", "--packs", 16, "--solve", 64)


class BenchAssembly(CommandTest):
    def check(self, report):
        runs = report["runs"]
        settings = {(run["element"], run["cells"], run["pack"], run["scatter"]) for run in runs}
        for element in ("tri6", "hex8"):
            for setting in (
                (8, 0, "colours"),
                (512, 0, "colours"),
                (512, 16, "colours"),
                (512, 0, "atomics"),
            ):
                self.assertIn((element, *setting), settings)
        for run in runs:
            self.assertAlmostEqual(run["sum"], 1, delta=0.1)
        solves = report["solves"]
        self.assertEqual([solve["solver"] for solve in solves], ["auto", "gmres(10)"] * 2)
        for solve in solves:
            self.assertEqual((solve["status"], solve["cells"]), ("converged", 64))
            self.assertLess(solve["error"], 1e-3)

    def test_sweeps_and_solves(self):
        for backend in ("cpu", "emulated"):
            self.check(self.json(*SMALL, "--backend", backend, "--threads", 1))

    @needs_mpi
    def test_on_ranks(self):
        self.check(self.json(*SMALL, ranks=3))

    def test_prints_tables(self):
        self.assert_holds(self.text(*SMALL, "--sweep", "none", "--threads", 1), "a million", "u = 2x + 3y")

    def test_mistakes_are_named(self):
        self.assert_refused(["bench", "assembly", "--elements", "hex9"], "hex9", "hex8")
        self.assert_refused(["bench", "assembly", "--cells", "10,many"], "--cells", "many")
        self.assert_refused(["bench", "assembly", "--set", "metod=cg"], "metod")

    def test_the_example_solves_bratus_problem(self):
        done = self.execute(BUILD / "examples" / "own_equation", "--threads", 1)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertAlmostEqual(float(done.stdout.split(":")[1]), 0.35297, delta=1e-4)
