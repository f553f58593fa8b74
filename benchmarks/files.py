"""Races Linden against SciPy's current mmread on Matrix Market files of 500 MB."""

import math
import os
import subprocess
import sys
from pathlib import Path

import programs
import race

KINDS = ("by_rows", "shuffled", "symmetric")
FOLDER = programs.WORK / "files"
PYTHON = FOLDER / "venv" / "bin" / "python"
READER = programs.WORK / "reading" / "reading"


def install_scipy() -> None:
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", PYTHON.parents[1]], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--upgrade", "scipy"], check=True)


def prepare(kind: str, scale: float) -> Path:
    path = FOLDER / f"{kind}-{scale:g}.mtx"
    if not path.exists():
        subprocess.run(
            [PYTHON, programs.HERE / "peers" / "scipy_mmwrite.py", kind, str(scale), path], check=True
        )
    return path


def measure(kind: str, settings: race.Settings) -> tuple[list[str], str]:
    path = prepare(kind, settings.scale)
    ours, theirs = [], []
    for _ in range(settings.repeats):
        ours.append(programs.run([READER, path, "--threads", str(settings.cores)]))
        theirs.append(programs.run([PYTHON, programs.HERE / "peers" / "scipy_mmread.py", path]))
    if not all(
        math.isclose(ours[0][key], theirs[0][key], rel_tol=1e-11) for key in ("nonzeros", "frobenius_norm")
    ):
        sys.exit(f"{path}: Linden read {ours[0]}, but SciPy {theirs[0]}")
    seconds = min(run["seconds"] for run in ours)
    read, to_rows = (min(run[key] for run in theirs) for key in ("read", "to_rows"))
    memory = max(run["peak_bytes"] / run["matrix_bytes"] for run in ours)
    times = [f"{time:.2f}" for time in (seconds, read, to_rows)]
    cells = [kind, f"{path.stat().st_size / 1e6:.0f}", *times, race.speedup(read / seconds), f"{memory:.2f}x"]
    return cells, f"SciPy {theirs[0]['version']}"


def main() -> None:
    settings = race.parse_settings(__doc__, KINDS, KINDS)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: settings.cores])
    install_scipy()
    rows, versions = zip(*(measure(kind, settings) for kind in settings.names), strict=True)
    race.print_heading("Reading Matrix Market", settings, versions)
    header = [
        "File",
        "MB",
        "Linden, s",
        "mmread, s",
        "And tocsr, s",
        "Speed-up on mmread",
        "Peak memory / matrix",
    ]
    race.print_table(header, rows)


if __name__ == "__main__":
    main()
