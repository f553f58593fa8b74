import contextlib
import json
import os
import pty
import resource
import struct

from running import BANNER, BUILD, ITERATIVE, LINDEN, MPIEXEC, SMALL, CommandTest, needs_mpi


class Solve(CommandTest):
    def test_reports_the_documented_keys(self):
        report = self.json("solve", "stencil:5:10", "--threads", 2, "--backend", "reference", "-o", "x.mtx")
        wanted = {"status": "converged", "rows": 100, "nonzeros": 460, "rhs": "A·1"}
        wanted |= {"backend": "reference", "ranks": 1, "threads": 2}
        self.assertEqual({key: report[key] for key in wanted}, wanted)
        self.assertLessEqual(report["residual"], 1e-8)
        self.assertEqual(list(report["seconds"]), ["read", "setup", "solve"])
        self.assert_vector("x.mtx", [1] * 100)

    def test_summary_says_what_was_picked_and_where_b_came_from(self):
        report = self.json("solve", "stencil:7:10")
        summary = self.text("solve", "stencil:7:10")
        self.assert_holds(summary, "1,000 rows", "A·1", "converged", report["method"], report["reason"])

    def test_estimates_the_error_or_goes_on_to_one(self):
        report = self.json("solve", "stencil:9:12", *ITERATIVE, "--error-tolerance", "1e-11")
        self.assertEqual(report["warnings"], [])
        self.assertTrue(0 < report["error_estimate"] <= 1e-11)

    def test_a_null_space_is_left_out_of_x(self):
        a = self.put("a.mtx", BANNER + "2 2 4\n1 1 1\n1 2 1\n2 1 1\n2 2 1\n")
        b, v = self.put_vector("b.mtx", [2, 2]), self.put_vector("v.mtx", [1, -1])
        self.json("solve", a, "--rhs", b, "--null-space", v, "-o", "x.mtx")
        self.assert_vector("x.mtx", [1, 1])

    def test_several_right_hand_sides(self):
        b = self.put_vector("b.mtx", [2, 4, 10], [0, 0, 0])
        self.json("solve", self.put("a b é.mtx", SMALL), "--rhs", b, "--output", "x.mtx")
        self.assert_vector("x.mtx", [1, 2, 3, 0, 0, 0])

    def test_the_files_own_right_hand_side_gives_way_to_rhs(self):
        a = self.put("a.petsc", struct.pack(">6id2id", 1211216, 1, 1, 1, 1, 0, 2, 1211214, 1, 6))
        self.assertIn("own right-hand side", self.text("solve", a, "-o", "x.mtx"))
        self.assert_vector("x.mtx", [3])
        self.json("solve", a, "--rhs", self.put_vector("b.mtx", [10]), "-o", "x.mtx")
        self.assert_vector("x.mtx", [5])

    def test_an_answer_is_an_exact_guess(self):
        self.assertGreater(self.json("solve", "stencil:9:12", *ITERATIVE, "-o", "x.petsc")["iterations"], 0)
        again = self.json("solve", "stencil:9:12", *ITERATIVE, "--guess", "x.petsc", "-o", "x.petsc")
        self.assertEqual(again["iterations"], 0)

    def test_a_complex_right_hand_side_makes_the_solve_complex(self):
        words = ["solve", self.put("a.mtx", SMALL), "--rhs", self.put_vector("b.mtx", [2j, 4j, 10j])]
        self.json(*words, "-o", "x.mtx")
        self.assert_vector("x.mtx", [1j, 2j, 3j])
        self.assert_refused([*words, "--precision", "single"], "single", "complex")

    def test_single_precision(self):
        self.assertIn(
            "single precision", self.text("solve", "stencil:5:8", "--precision", "single", "-o", "x.mtx")
        )
        self.assert_vector("x.mtx", [1] * 64, within=1e-3)

    def test_config_repeats_a_solve(self):
        first = self.json("solve", "stencil:7:12", "--tolerance", "1e-4", "-o", "x.mtx")
        config = self.put("c.json", "\ufeff// Saved.\n" + json.dumps(first["config"]))
        second = self.json("solve", "stencil:7:12", "--config", config, "-o", "y.mtx")
        self.assertEqual(second["config"], first["config"])
        self.assertEqual((self.folder / "x.mtx").read_text(), (self.folder / "y.mtx").read_text())

    def test_flags_beat_set_which_beats_config(self):
        config = self.put("c.json", '{"tolerance": 0.1, "max_iterations": 500, "absolute_tolerance": 1e-30}')
        settings = ["--set", "tolerance=0.01", "--set=max_iterations=600", "--tolerance", 0.001]
        used = self.json("solve", *settings, "--config", config, "stencil:5:5")["config"]
        self.assertEqual(
            [used[key] for key in ("tolerance", "max_iterations", "absolute_tolerance")], [0.001, 600, 1e-30]
        )

    def test_coordinates_must_fit_the_matrix(self):
        nodes = self.put_vector("xy.mtx", [0, 1, 0, 1], [0, 0, 1, 1])
        self.assertEqual(self.json("solve", "stencil:5:2", "--coordinates", nodes)["status"], "converged")
        self.assert_refused(["solve", "stencil:5:3", "--coordinates", nodes], "xy.mtx:2", "9 rows", "4 by 2")

    def test_a_missed_goal_exits_with_1(self):
        words = ["solve", "stencil:5:30", *ITERATIVE, "--max-iterations", 2]
        report = self.json(*words, status=1)
        self.assertEqual((report["status"], report["iterations"]), ("max_iterations", 2))
        self.assertNotIn("converged", self.text(*words, status=1))

    def test_bad_input_exits_with_2(self):
        a = self.put("a.mtx", SMALL)
        self.assert_refused(["solve", self.put("w.mtx", BANNER + "1 2 1\n1 1 1\n")], "w.mtx:2", "square")
        self.assert_refused(["solve", a, "--rhs", self.put_vector("b.mtx", [1, 2])], "b.mtx:2", "2 rows", "3")
        self.assert_refused(
            ["solve", a, "--guess", self.put_vector("g.mtx", [1] * 3, [2] * 3)], "g.mtx", "2 columns"
        )
        self.assert_refused(["solve", a, "-o", "./a.mtx"], "replace the input")
        self.assert_refused(
            ["solve", self.put("h.mtx", BANNER + "2 2 2\n1 1 1e308\n1 2 1e308")], "row 1", "--rhs"
        )
        for name in ("stencil:", "stencil:7", "stencil:7:1x"):
            self.assert_refused(["solve", name], name, "POINTS:SIDE")

    def test_options_and_output_are_checked_before_the_matrix_is_read(self):
        words = ["solve", "missing.mtx"]
        self.assert_refused(words, "missing.mtx", "No such file")
        self.assert_refused([*words, "--set", "tolerence=1"], "tolerence", '"tolerance"')
        self.assert_refused([*words, "--config", self.put("c.json", '{\n"method": "gc"}')], "gc", "cg")
        self.assert_refused([*words, "--config", self.put("c.json", '{\n"bad": 1}')], "c.json:2", "bad")
        self.assert_refused([*words, "--config", self.put("c.json", "[]")], "c.json", "object")
        self.assert_refused([*words, "--tolerance", "nan"], "--tolerance", "nan")
        self.assert_refused([*words, "--max-iterations", "1.5"], "max_iterations", "whole")
        self.assert_refused([*words, "-o", "x.doc"], "x.doc", ".mtx")
        self.assert_refused([*words, "-o", "none/x.mtx"], "none/x.mtx", status=3)

    def test_a_lack_of_room_exits_with_3_and_loses_nothing(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.assert_refused(["solve", "stencil:27:100000"], "memory", status=3)
        words = [
            "solve",
            "stencil:5:20",
            "--backend",
            "reference",
            "--threads",
            1,
            "-o",
            self.put("x.mtx", "old"),
        ]
        self.assert_refused(words, "x.mtx", "cannot write", status=3, preexec_fn=limit_files)
        self.assertEqual(
            [(path.name, path.read_text()) for path in self.folder.iterdir()], [("x.mtx", "old")]
        )

    def test_progress_shows_only_on_a_terminal_and_is_erased(self):
        words = [LINDEN, "solve", "stencil:5:20", *ITERATIVE, "--json"]
        self.assertEqual(self.execute(*words).stderr, "")
        screen, terminal = pty.openpty()
        done = self.execute(*words, stderr=terminal, env=os.environ | {"TERM": "xterm"})
        os.close(terminal)
        shown = ""
        with contextlib.suppress(OSError):  # Linux ends a closed terminal with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk.decode()
        os.close(screen)
        self.assertEqual(json.loads(done.stdout)["status"], "converged")
        self.assert_holds(shown, "reading stencil:5:20", "iteration 1,")
        self.assertTrue(shown.endswith("\r\x1b[K"))

    def test_the_example_program(self):
        done = self.execute(BUILD / "examples" / "solve", self.put("a.mtx", SMALL), *ITERATIVE)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_holds(done.stdout, "converged", "cg + jacobi")


@needs_mpi
class SolveOnRanks(CommandTest):
    def test_prints_once_and_writes_in_order(self):
        b = self.put_vector("b.mtx", [2, 4, 10])
        report = self.json("solve", self.put("a.mtx", SMALL), "--rhs", b, "-o", "x.mtx", ranks=3)
        self.assertEqual(report["ranks"], 3)
        self.assert_vector("x.mtx", [1, 2, 3])

    def test_an_error_in_one_ranks_part_is_one_message(self):
        self.assert_refused(["solve", self.put("a.mtx", SMALL[:-2] + "oops")], "a.mtx:9", "oops", ranks=3)

    def test_a_file_that_only_the_first_rank_sees(self):
        (self.folder / "elsewhere").mkdir()
        words = [LINDEN, "solve", self.put("a.mtx", SMALL), "-o", "x.mtx"]
        done = self.execute(
            MPIEXEC, "-n", 1, *words, ":", "-n", 2, "-wdir", self.folder / "elsewhere", *words
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_vector("x.mtx", [1, 1, 1])

    def test_a_rank_that_fails_alone_ends_the_others(self):
        words = [LINDEN, "solve", "stencil:5:9"]
        done = self.execute(MPIEXEC, "-n", 1, *words, ":", "-n", 1, *words, "--oops")
        self.assertEqual(done.returncode, 2)
        self.assert_holds(done.stderr, "rank 1", "--oops")
