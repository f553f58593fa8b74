"""The simulated wafer-scale processor."""

import json
import re

from running import BANNER, LINDEN, SMALL, CommandTest, needs_mpi

PAPER_STEPS = ["start", "partition", "send", "compute", "collect", "aggregate", "deliver"]


class Product(CommandTest):
    def test_both_pipelines_write_the_product(self):
        words = ("wafer", "spmv", self.put("a.mtx", SMALL), "--vector", self.put_vector("x.mtx", [1, 2, 3]))
        for pipeline in ("fabric", "host"):
            result = self.json(*words, "--grid", "3x2", "--pipeline", pipeline, "-o", f"{pipeline}.mtx")
            self.assert_vector(f"{pipeline}.mtx", [2, 4, 10])
            seconds = result["modelled_seconds"]
            self.assertAlmostEqual(seconds.pop("total"), sum(seconds.values()))
            self.assertLess(result["repeat"]["host_link_bytes"], result["host_link_bytes"])
        self.assertEqual(list(seconds), PAPER_STEPS)

    def test_every_time_is_labelled_as_modelled(self):
        for command in ("spmv", "solve"):
            summary, table = self.text("wafer", command, "stencil:5:12").split("\n\n")
            self.assert_holds(summary, "simulated", "picked as the fastest", "bandwidth bound")
            self.assertIn("modelled time", table)
            for line in summary.splitlines():
                self.assertTrue("modelled" in line or not re.search(r"\d [µm]?s\b", line), line)

    def test_a_refusal_names_the_smallest_grid(self):
        for words in (("spmv",), ("spmv", "--pipeline", "host"), ("solve", "--tolerance", 0.1)):
            command = ("wafer", *words, "stencil:27:14", "--grid")
            done = self.execute(LINDEN, *command, "2x2")
            self.assertEqual(done.returncode, 2)
            pattern = r"needs (\d+) bytes per PE.* is (\d+)x(\d+), with (\d+)"
            needed, width, height, enough = map(int, re.search(pattern, done.stderr).groups())
            self.assertGreater(needed, 48 * 1024)
            self.assertEqual(self.json(*command, f"{width}x{height}")["peak_pe_bytes"], enough)
            smaller = f"{width - 1}x{height}" if width == height else f"{width}x{height - 1}"
            self.assert_refused((*command, smaller), "does not fit")
        tiny = ("--set", "machine.width=2", "--set", "machine.height=2")
        self.assert_refused(("wafer", "spmv", "stencil:27:14", *tiny), "no grid would do")

    def test_bad_input_is_refused(self):
        spmv = ("wafer", "spmv", self.put("a.mtx", SMALL))
        for grid in ("4", "0x4", "4x", "4x4x4", "-1x2", "99999999999x1"):
            self.assert_refused((*spmv, f"--grid={grid}"), "such as 32x24")
        self.assert_refused((*spmv, "--grid", "755x1170", "--machine", "wse2"), "750x994")
        self.assert_refused((*spmv, "--vector", self.put_vector("x.mtx", [1, 2])), "2 rows")
        self.assert_refused((*spmv, "--vector", self.put_vector("x.mtx", [1j, 2, 3])), "complex")
        self.assert_refused((*spmv, "--vector", self.put_vector("x.mtx", [1, 2, 3], [4, 5, 6])), "one column")
        self.assert_refused((*spmv, "-o", "a.mtx"), "replace the input")
        self.assert_refused(("wafer", "solve", self.put("r.mtx", BANNER + "2 3 1\n1 1 1\n")), "square")
        wild = self.put("w.mtx", BANNER + "2 2 4\n1 1 1\n1 2 1e90\n2 1 1e90\n2 2 1\n")
        self.assert_refused(("wafer", "solve", wild), "entry (1, 2)", "single precision")


class Machines(CommandTest):
    SPMV = ("wafer", "spmv", "stencil:5:20", "--grid", "4x4")

    def test_a_result_holds_its_machine_file(self):
        first = self.json(*self.SPMV, "--machine", "wse2", "--set", "machine.ramp_cycles=7")
        self.assertEqual(
            self.json(*self.SPMV, "--machine", self.put("m.json", json.dumps(first["machine"]))), first
        )
        self.assertGreater(first["cycles"], self.json(*self.SPMV, "--machine", "wse2")["cycles"])

    def test_bad_machines_are_refused(self):
        for text, *phrases in (
            ('{"width": 9}', "m.json", "version"),
            ('{"version": 2}', "m.json:1", "version"),
            ('{"version": 1,\n"hop_cycle": 2}', "m.json:2", "hop_cycles"),
            ('{"version": 1, "clock_hertz": 0}', "clock_hertz"),
            ('{"version": 1, "memory_bytes": 1000}', "code_bytes"),
            ('{"version": 1, "colours": 4}', "11 colours"),
        ):
            self.assert_refused((*self.SPMV, "--machine", self.put("m.json", text)), *phrases)
        self.assert_refused((*self.SPMV, "--machine", "wse4"), "neither")


class Solve(CommandTest):
    def test_solves_with_either_method(self):
        words = ("wafer", "solve", self.put("a.mtx", SMALL), "--rhs", self.put_vector("b.mtx", [2, 4, 10]))
        for method in ("cg", "bicgstab"):
            result = self.json(*words, "--set", f"method={method}", "--tolerance", 1e-12, "-o", "x.mtx")
            self.assertEqual((result["status"], result["method"]), ("converged", f"{method} + jacobi"))
            self.assert_vector("x.mtx", [1, 2, 3], within=1e-10)

    @needs_mpi
    def test_ranks_share_one_result_and_status(self):
        words = ("wafer", "solve", "stencil:5:20", "--grid", "3x3", "--max-iterations", 5)
        result = self.json(*words, status=1)
        self.assertEqual(result["status"], "max_iterations")
        self.assertEqual(self.json(*words, status=1, ranks=2), result)


class Sweep(CommandTest):
    def test_shows_the_papers_findings(self):
        result = self.json("wafer", "sweep", "--shrink", 128)
        series = {entry["name"]: entry["points"] for entry in result["series"]}
        self.assertEqual([len(points) for points in series.values()], [4, 6, 5, 4, 9])
        for point in series["weak-1"]:
            self.assertEqual(point["nonzeros"], 1000 * point["pes"])
            self.assertAlmostEqual(point["host"]["efficiency"]["compute"], 1, delta=0.05)
        for points in series.values():
            for point in points:
                self.assertLess(max(point["host"]["error"], point["fabric"]["error"]), 1e-6)
            seconds = points[-1]["host"]["modelled_seconds"]
            rest = seconds["partition"] + seconds["compute"] + seconds["aggregate"]
            self.assertGreater(seconds["send"] + seconds["collect"], rest)
        self.assertEqual(result["cg"]["iterations"], 100)
        self.assertGreater(result["cg"]["host_pipeline"]["bytes_ratio"], 50)

    def test_says_what_does_not_fit(self):
        words = ("wafer", "sweep", "--series", "strong-small", "--shrink", 32)
        self.assert_holds(
            self.text(*words, "--set", "machine.memory_bytes=16384"), "modelled µs", "does not fit"
        )
        self.assert_refused(("wafer", "sweep", "--shrink", 3), "power of two")
