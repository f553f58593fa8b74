"""The command beside the shell, its signals and its limits."""

import os
import signal
import subprocess
import time

from running import ITERATIVE, LINDEN, CommandTest


class GuestTest(CommandTest):
    def test_standard_output_is_added_to(self):
        log = self.folder / self.put("log.txt", "earlier\n")
        for count, name in enumerate(("/dev/stdout", "/dev/fd/1"), start=1):
            with log.open("a") as file:
                self.text("solve", "stencil:5:2", "-o", name, stdout=file)
            self.assertTrue(log.read_text().startswith("earlier\n"))
            self.assertEqual(log.read_text().count("%%MatrixMarket"), count)

    def test_a_signal_leaves_no_part_of_a_file(self):
        command = [LINDEN, "convert", "stencil:7:60", "a.mtx.xz", "--threads", "1"]
        with subprocess.Popen(command, cwd=self.folder) as job:
            while job.poll() is None and not any(self.folder.iterdir()):
                time.sleep(0.01)
            job.terminate()
        self.assertEqual(job.returncode, -signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_threads_that_cannot_start_do_not_change_the_answer(self):
        words = ("solve", "stencil:5:150", *ITERATIVE, "--threads", 8)
        wanted = self.json(*words)
        huge_stacks = os.environ | {"OMP_STACKSIZE": "1000000 G"}
        found = self.json(*words, env=huge_stacks)
        self.assertEqual((found["iterations"], found["residual"]), (wanted["iterations"], wanted["residual"]))

    def test_bound_threads_have_all_their_places(self):
        plain = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
        free, bound = (
            self.json("solve", "stencil:5:100", env=plain | more)
            for more in ({}, {"OMP_PROC_BIND": "spread"})
        )
        self.assertEqual(bound["threads"], free["threads"])
