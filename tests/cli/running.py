"""Runs the built programs as a user would. CTest names them in the environment."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LINDEN_BUILD", ROOT / "build")).resolve()
LINDEN = BUILD / "linden"
MPIEXEC = os.environ.get("LINDEN_MPIEXEC")

BANNER = "%%MatrixMarket matrix coordinate real general\n"
# Times (1, 2, 3) this gives (2, 4, 10).
SMALL = BANNER + "3 3 7\n1 1 4\n1 2 -1\n2 1 -1\n2 2 4\n2 3 -1\n3 2 -1\n3 3 4\n"
# Whatever the automatic choice becomes, these iterate.
ITERATIVE = ("--set", "method=cg", "--set", "preconditioner=jacobi")

needs_mpi = unittest.skipUnless(MPIEXEC, "built without MPI")


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def put(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def put_vector(self, name, *columns):
        values = [value for column in columns for value in column]
        is_complex = any(isinstance(value, complex) for value in values)
        lines = [f"{value.real} {value.imag}" if is_complex else str(value) for value in values]
        banner = f"%%MatrixMarket matrix array {'complex' if is_complex else 'real'} general"
        return self.put(name, "\n".join([banner, f"{len(columns[0])} {len(columns)}", *lines]))

    def assert_vector(self, name, wanted, within=1e-6):
        lines = (self.folder / name).read_text().splitlines()[2:]
        for line, value in zip(lines, wanted, strict=True):
            self.assertAlmostEqual(complex(*map(float, line.split())), value, delta=within)

    def execute(self, *words, ranks=1, **options):
        launcher = [MPIEXEC, "-n", ranks] if ranks > 1 else []
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.run(list(map(str, [*launcher, *words])), cwd=self.folder, timeout=120, **options)

    def text(self, *words, status=0, **options):
        done = self.execute(LINDEN, *words, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def json(self, *words, **options):
        return json.loads(self.text(*words, "--json", **options))

    def assert_holds(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)

    def assert_refused(self, words, *phrases, status=2, **options):
        done = self.execute(LINDEN, *words, **options)
        self.assertEqual((done.returncode, done.stdout or ""), (status, ""), done.stderr)
        self.assertEqual(done.stderr.count("linden: "), 1, done.stderr)
        self.assert_holds(done.stderr, *phrases)
