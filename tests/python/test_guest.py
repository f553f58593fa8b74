"""Linden inside a Python program that forks, or ends beside a thread that is solving."""

import subprocess
import sys
import unittest

START = """
import multiprocessing, threading, time
import numpy as np, scipy.sparse as sp, scipy.sparse.linalg as spla, linden
line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (100, 100))
A, b = sp.csr_array(sp.kronsum(line, line)), np.ones(10000)
"""

FORK = """
def work(_):
    return linden.solve(A, b, threads=2).x.sum()
before = work(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(work, [0]) == [before])
"""

DAEMON = """
started = threading.Event()
def loop():
    while True:
        started.set()
        linden.solve({arguments}, threads=2)
threading.Thread(target=loop, daemon=True).start()
started.wait()
time.sleep(0.2)
print("ended")
"""


class GuestTest(unittest.TestCase):
    def printed_by(self, script):
        done = subprocess.run(
            [sys.executable, "-c", START + script], capture_output=True, text=True, timeout=120
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def test_a_forked_child_solves_on_threads(self):
        self.assertEqual(self.printed_by(FORK), "True")

    def test_python_ends_beside_a_solving_thread(self):
        for arguments in (
            "A, b",
            "A, b, callback=lambda *_: time.sleep(0.01) or True",
            "spla.aslinearoperator(A), b",
        ):
            with self.subTest(arguments):
                self.assertEqual(self.printed_by(DAEMON.format(arguments=arguments)), "ended")
