"""The roofline, the race of configurations, scaling, and energy."""

import json
import os
from pathlib import Path

from running import BANNER, BUILD, ITERATIVE, LINDEN, ROOT, SMALL, CommandTest, needs_mpi

CASE = '{"mesh": {"box": {"cells": [4, 4], "element": "quad4"}}, "equation": {"diffusion": 1, "reaction": 1}}'


def chain(rows, below=-1):
    entries = [(i, j, v) for i in range(1, rows + 1) for j, v in ((i - 1, below), (i, 2.5), (i + 1, -1))]
    lines = [f"{i} {j} {v}\n" for i, j, v in entries if 1 <= j <= rows]
    return f"{BANNER}{rows} {rows} {len(lines)}\n{''.join(lines)}"


def points(report, **wanted):
    (curve,) = (curve for curve in report["curves"] if wanted.items() <= curve.items())
    return curve["points"]


def column(curve, key):
    return [point[key] for point in curve]


class Roofline(CommandTest):
    def test_a_device_has_roofs_for_both_memories_and_kernels_under_them(self):
        report = self.json("bench", "roofline", "stencil:7:8", "--backend", "emulated")
        roofs = {(roof["precision"], roof["memory"]): roof for roof in report["roofs"]}
        self.assertEqual(set(roofs), {(p, m) for p in ("double", "single") for m in ("own", "host")})
        names = {"dot", "axpy", "advance", "spmv", "multigrid", "assembly"}
        self.assertEqual(set(column(report["kernels"], "kernel")), names)
        for kernel in report["kernels"]:
            roof = roofs[kernel["precision"], "own"]
            limit = min(roof["gflops"], kernel["intensity"] * roof["bytes_per_second"] / 1e9)
            self.assertAlmostEqual(kernel["roofline_fraction"] * limit / kernel["gflops"], 1)
            if kernel["kernel"] == "spmv":
                self.assertEqual(kernel["flops"], 2 * (7 * 8**3 - 6 * 8**2))

    def test_a_matrix_that_multigrid_cannot_take_is_said_to_be_so(self):
        matrix = self.put("a.mtx", BANNER + "2 2 2\n1 2 1\n2 1 1\n")
        self.assert_holds(
            self.text("bench", "roofline", matrix, "--backend", "reference"), "left out  multigrid"
        )


class Race(CommandTest):
    def test_the_best_configuration_repeats_its_run(self):
        mine = self.put("mine.json", '{"method": "gmres", "preconditioner": "none", "tolerance": 0.5}')
        report = self.json(
            "bench", "solver", "stencil:5:40", "--try", mine, "--tolerance", 1e-9, "-o", "best.json"
        )
        runs, best = report["runs"], report["runs"][report["best"]]
        self.assertEqual(column(runs[:2], "name"), ["auto", mine])
        self.assertEqual(runs[1]["config"]["tolerance"], 1e-9)
        fastest = min(run["seconds"]["total"] for run in runs if run["status"] == "converged")
        self.assertLessEqual(0.95 * best["seconds"]["total"], fastest)
        again = self.json("solve", "stencil:5:40", "--config", "best.json")
        self.assertEqual((again["iterations"], again["config"]), (best["iterations"], report["config"]))

    def test_what_is_set_stays(self):
        report = self.json("bench", "solver", self.put("a.mtx", chain(50, -0.5)), "--set", "method=gmres")
        self.assertEqual({run["method"].split()[0] for run in report["runs"]}, {"gmres"})

    def test_no_winner_leaves_the_file_alone(self):
        words = [self.put("a.mtx", BANNER + "2 2 1\n1 1 1\n"), "--rhs", self.put_vector("b.mtx", [1, 1])]
        report = self.json("bench", "solver", *words, "-o", self.put("best.json", "{}"), status=1)
        self.assertEqual((report["best"], (self.folder / "best.json").read_text()), (None, "{}"))

    def test_refusals(self):
        words = ["bench", "solver", self.put("a.mtx", SMALL)]
        self.assert_refused([*words, "-o", "a.mtx"], "would replace the input")
        self.assert_refused([*words, "--solves", 0], "--solves")


class Scaling(CommandTest):
    @needs_mpi
    def test_measured_and_predicted_runs_have_the_same_decomposition(self):
        for subject, curves in [("stencil:27:6", 18), (self.put("a.mtx", chain(60)), 12)]:
            words = ["bench", "scaling", subject, "--ranks", "1,4", "--backend", "reference"]
            measured = self.json(*words, ranks=4)
            predicted = self.json(*words, "--machine", "jupiter", "--storage", "linden")
            self.assertEqual((measured["predicted"], len(measured["curves"])), (False, curves))
            for real, modelled in zip(measured["curves"], predicted["curves"], strict=True):
                for key in ("ranks", "rows", "nonzeros", "neighbours", "halo_bytes"):
                    self.assertEqual(column(real["points"], key), column(modelled["points"], key), key)
                for point in real["points"]:
                    self.assertAlmostEqual(point["gflops"] * point["seconds"] * 1e9, 2 * point["nonzeros"])

    def test_predictions_reach_8192_gpus_and_are_labelled(self):
        words = ["bench", "scaling", "--machine", "jupiter", "--stencils", "5"]
        report = self.json(*words)
        self.assertTrue(report["predicted"] and all(column(report["curves"], "predicted")))
        weak = points(report, scaling="weak", operation="spmv", order="overlapped", storage="csr")
        self.assertEqual((weak[0]["ranks"], weak[0]["efficiency"], weak[-1]["ranks"]), (4, 1, 8192))
        self.assertAlmostEqual(weak[-1]["rows"] / 8192e7, 1, places=3)
        self.assertLessEqual({"multigrid", "assembly"}, set(column(report["curves"], "operation")))
        self.assertTrue(all(0 < point["known_error"]["simulated"] < 1 for point in weak))
        text = self.text(*words)
        self.assertEqual((text.count("PREDICTED"), text.count("known error of multigrid")), (4, 4))

    def test_a_machine_file_is_read_and_written_back(self):
        words = ["bench", "scaling", "stencil:5:9000", "--ranks", "8", "--machine"]
        jureca = self.json(*words, "jureca", "--set", "machine.memory_bytes=1e9")
        again = self.json(*words, self.put("ours.json", json.dumps(jureca["machine"])))
        self.assertEqual(again["curves"], jureca["curves"])
        chosen = {"scaling": "strong", "order": "plain", "storage": "csr"}
        fits = [points(again, operation=name, **chosen)[0]["fits"] for name in ("spmv", "gmres")]
        self.assertEqual(fits, [True, False])

    def test_cg_is_left_out_where_it_does_not_apply(self):
        report = self.json("bench", "scaling", self.put("a.mtx", chain(40, -0.5)), "--backend", "reference")
        self.assertEqual(set(column(report["curves"], "operation")), {"spmv", "gmres"})
        self.assert_holds(report["left_out"][0], "CG")

    def test_refusals(self):
        for words, phrase in [
            (["--ranks", "2"], "mpirun -n 2"),
            (["--operations", "gmers"], "--operations"),
            (["stencil:6:10"], "not 6"),
            (["stencil:7:10", "--rows", 5], "take the place of MATRIX"),
            (["--machine", "juwels"], "neither jupiter, jureca nor a file"),
            (["--machine", self.put("old.json", "{}")], "version"),
            (["--machine", self.put("m.json", '{"version": 1,\n"gpus_per_node": 0}')], "m.json:2"),
        ]:
            self.assert_refused(["bench", "scaling", *words], phrase)

    def test_the_slurm_script_measures_and_predicts(self):
        self.put("srun", '#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n')
        (self.folder / "srun").chmod(0o755)
        job = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "1", "BACKEND": "reference", "MACHINE": "jureca"}
        job |= {"LINDEN": str(LINDEN), "PATH": f"{self.folder}:{os.environ['PATH']}"}
        done = self.execute(ROOT / "scripts" / "scaling.slurm", "stencil:5:9", env=os.environ | job)
        self.assertEqual(done.returncode, 0, done.stderr)
        for name, predicted in [("scaling-7.json", False), ("scaling-7-predicted.json", True)]:
            self.assertEqual(json.loads((self.folder / name).read_text())["predicted"], predicted)


class Energy(CommandTest):
    def with_two_gpus(self):
        """The stand-in's counters rise by 4.5 J with each reading."""
        (self.folder / "libnvidia-ml.so.1").symlink_to(BUILD / "tests" / "libnvml_stand_in.so")
        return os.environ | {"LD_LIBRARY_PATH": str(self.folder)}

    def test_commands_give_joules_and_joules_for_each_unknown(self):
        env = self.with_two_gpus()
        for words, unknowns in [
            (["solve", "stencil:5:3"], 9),
            (["simulate", self.put("case.json", CASE)], 25),
        ]:
            joules = self.json(*words, env=env)["joules"]
            self.assertEqual(joules["devices"], 4.5)
            self.assertAlmostEqual(joules["per_unknown"], joules["total"] / unknowns)
        three_products = self.json("bench", "spmv", "stencil:5:3", "--backend", "reference", env=env)
        self.assertEqual(three_products["joules"]["devices"], 1.5)

    @needs_mpi
    def test_a_node_counts_once(self):
        report = self.json("solve", "stencil:5:3", *ITERATIVE, ranks=2, env=self.with_two_gpus())
        self.assertEqual(report["joules"]["devices"], 4.5)

    def test_what_cannot_be_read_is_not_zero(self):
        if Path("/sys/class/powercap/intel-rapl:0").exists() or Path("/dev/nvidiactl").exists():
            self.skipTest("this machine has meters")
        self.assertEqual(set(self.json("solve", "stencil:5:3")["joules"].values()), {None})
        self.assert_holds(self.text("solve", "stencil:5:3"), "energy    not measured")
