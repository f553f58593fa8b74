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


def build_peer(name: str, compiler: str, flags: list[str]) -> Path:
    source, program = HERE / "peers" / f"{name}.cpp", WORK / f"{name}_peer"
    WORK.mkdir(parents=True, exist_ok=True)
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        subprocess.run([compiler, "-std=c++20", "-O2", source, "-o", program, *flags], check=True)
    return program


def linden(cores: int, *words: Word) -> Report:
    return run([BUILD / "linden", *words, "--threads", str(cores), "--json", "-o", ANSWER])


def petsc(cores: int, *words: Word, limit: float | None = None) -> Report:
    """A rank on each core."""
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "PETSc"], text=True).split()
    program = build_peer("petsc", "mpicxx", flags)
    launcher = ["mpirun", "--oversubscribe", "-n", str(cores)]
    return run([*launcher, program, *words, "-answer", ANSWER], limit, OMP_NUM_THREADS="1", **ALLOW_ROOT)


def dolfinx(cores: int, *words: Word) -> Report:
    """A rank on each core."""
    program: list[Word] = [sys.executable, HERE / "peers" / "dolfinx_assembly.py"]
    launcher = ["mpirun", "--oversubscribe", "-n", str(cores)]
    return run([*launcher, *program, *words], OMP_NUM_THREADS="1", **ALLOW_ROOT)


@cache
def has_mkl() -> bool:
    """Installs MKL under build/ if it can."""
    if (MKL / "include" / "mkl.h").exists():
        return True
    if not shutil.which("micromamba"):
        print("Skipping MKL: it comes from conda-forge, and micromamba is not installed.", file=sys.stderr)
        return False
    print(f"Installing {MKL_PACKAGE} from conda-forge into {MKL}", file=sys.stderr)
    command = ["micromamba", "create", "-qy", "--prefix", str(MKL), "--channel", "conda-forge", MKL_PACKAGE]
    installed = subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0
    if not installed:
        print("Skipping MKL: micromamba could not install it.", file=sys.stderr)
    return installed


def mkl(cores: int, system: Path, descriptor: str) -> Report:
    """MKL brings its own OpenMP runtime, so it never shares a process with Linden."""
    flags = [f"-I{MKL}/include", str(MKL / "lib" / "libmkl_rt.so"), f"-Wl,-rpath,{MKL}/lib"]
    program = build_peer("mkl", "c++", flags)
    threads = {"MKL_NUM_THREADS": str(cores), "MKL_DYNAMIC": "false", "OMP_PROC_BIND": "spread"}
    return run([program, system, descriptor, ANSWER], **threads)
