"""Builds and runs the contestants. Each prints one JSON object, and writes its answer to ANSWER."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
WORK = BUILD / "benchmarks"
ANSWER = WORK / "answer.petsc"
MKL = WORK / "mkl"
MKL_PACKAGE = "mkl-devel=2025"
PETSC = WORK / "petsc"
PETSC_PACKAGES = ("petsc>=3.24=real*", "openmpi")
ALLOW_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

Report: TypeAlias = dict[str, Any]
Word: TypeAlias = str | Path


def run(command: list[Word], limit: float | None = None, /, **variables: str) -> Report:
    """Raises subprocess.TimeoutExpired after `limit` seconds."""
    WORK.mkdir(parents=True, exist_ok=True)
    ANSWER.unlink(missing_ok=True)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=os.environ | variables, stdout=pipe, stderr=pipe, text=True) as child:
        try:
            printed, complaints = child.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            child.terminate()  # Unlike a kill, this lets mpirun end its ranks.
            raise
    if child.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} ended with {child.returncode}:\n{printed}{complaints}")
    report: Report = json.loads(printed)
    return report


def build_peer(name: str, compiler: str, flags: list[str], always: bool = False, suffix: str = "") -> Path:
    source, program = HERE / "peers" / f"{name}.cpp", WORK / f"{name}{suffix}_peer"
    WORK.mkdir(parents=True, exist_ok=True)
    changed = max(path.stat().st_mtime for path in (source, *source.parent.glob("*.hpp")))
    if always or not program.exists() or program.stat().st_mtime < changed:
        subprocess.run([compiler, "-std=c++20", "-O2", source, "-o", program, *flags], check=True)
    return program


def linden(cores: int, *words: Word) -> Report:
    return run([BUILD / "linden", *words, "--threads", str(cores), "--json", "-o", ANSWER])


def petsc(cores: int, *words: Word, limit: float | None = None, current: bool = False) -> Report:
    """A rank on each core: of the system's PETSc, or of the `current` one, which brings its own MPI."""
    if current:
        flags = [f"-I{PETSC}/include", f"-L{PETSC}/lib", f"-Wl,-rpath,{PETSC}/lib", "-lpetsc", "-lmpi"]
        program = build_peer("petsc", "c++", ["-DOMPI_SKIP_MPICXX", *flags], suffix="_current")
    else:
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "PETSc"], text=True).split()
        program = build_peer("petsc", "mpicxx", flags)
    launcher: list[Word] = [
        PETSC / "bin" / "mpirun" if current else "mpirun",
        "--oversubscribe",
        "-n",
        str(cores),
    ]
    return run([*launcher, program, *words, "-answer", ANSWER], limit, OMP_NUM_THREADS="1", **ALLOW_ROOT)


def dolfinx(cores: int, *words: Word) -> Report:
    """A rank on each core."""
    program: list[Word] = [sys.executable, HERE / "peers" / "dolfinx_assembly.py"]
    launcher = ["mpirun", "--oversubscribe", "-n", str(cores)]
    return run([*launcher, *program, *words], OMP_NUM_THREADS="1", **ALLOW_ROOT)


@cache
def install(name: str, prefix: Path, *packages: str) -> bool:
    """Installs a peer from conda-forge, unless it is there. Returns whether it is."""
    if (prefix / "include").exists():
        return True
    if not shutil.which("micromamba"):
        print(
            f"Skipping {name}: it comes from conda-forge, and micromamba is not installed.", file=sys.stderr
        )
        return False
    print(f"Installing {packages[0]} from conda-forge into {prefix}", file=sys.stderr)
    command = ["micromamba", "create", "-qy", "--prefix", str(prefix), "--channel", "conda-forge", *packages]
    installed = subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0
    if not installed:
        print(f"Skipping {name}: micromamba could not install it.", file=sys.stderr)
    return installed


def has_current_petsc() -> bool:
    return install("the current PETSc", PETSC, *PETSC_PACKAGES)


def has_mkl() -> bool:
    return install("MKL", MKL, MKL_PACKAGE)


def mkl(cores: int, system: Path, descriptor: str) -> Report:
    """MKL brings its own OpenMP runtime, so it never shares a process with Linden."""
    flags = [f"-I{MKL}/include", str(MKL / "lib" / "libmkl_rt.so"), f"-Wl,-rpath,{MKL}/lib"]
    program = build_peer("mkl", "c++", flags)
    threads = {"MKL_NUM_THREADS": str(cores), "MKL_DYNAMIC": "false", "OMP_PROC_BIND": "spread"}
    return run([program, system, descriptor, ANSWER], **threads)
