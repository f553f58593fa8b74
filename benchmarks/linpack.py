"""Linpack: beside HPL, with a slowed worker, and with overlap and priority each on and off."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

import programs
import race
from programs import Report, Word

SLOW_PERCENT = 33
# OpenBLAS falls back on older kernels for a processor that is newer than it is.
BEST_KERNELS = {"avx512f": "SkylakeX", "avx2": "Haswell"}


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"{title}.\n")
    race.print_table(header, rows)


def linden(size: int, *words: Word, ranks: int = 1, repeats: int = 1, **environment: str) -> Report:
    """The report of the fastest of some runs, with that run's figures beside the others."""
    launcher: list[Word] = ["mpirun", "--oversubscribe", "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, programs.BUILD / "linden", "linpack", "--size", str(size), *words, "--json"]
    reports = [programs.run(command, **programs.ALLOW_ROOT, **environment) for _ in range(repeats)]
    runs: list[Report] = [report | report["runs"][0] for report in reports]
    return min(runs, key=lambda run: run["seconds"])


def hpl_seconds(size: int, block: int, cores: int, **environment: str) -> float:
    """HPL as HPC Challenge runs it, with a rank on each core in one row."""
    lines = ["", "", "HPL.out", 8, 1, size, 1, block, 0, 1, 1, cores, 16.0]
    lines += [1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "", 0, 0, 0, 0]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hpccinf.txt").write_text("".join(f"{line}\n" for line in lines))
        variables = os.environ | programs.ALLOW_ROOT | {"OMP_NUM_THREADS": "1"} | environment
        subprocess.run(
            ["mpirun", "--oversubscribe", "-n", str(cores), "hpcc"], cwd=folder, env=variables, check=True
        )
        found = re.search(r"Success=1.*HPL_time=(\S+)", Path(folder, "hpccoutf.txt").read_text(), re.DOTALL)
    if not found:
        raise SystemExit("HPL did not pass its test")
    return float(found[1])


def against_hpl(arguments: argparse.Namespace) -> None:
    size, cores, repeats = arguments.size, arguments.cores, arguments.repeats
    threads = ("--threads", str(cores))
    flags = Path("/proc/cpuinfo").read_text().split()
    usual = linden(1, "--set", "gemm=blas")["workers"]["gemm"]
    best = next(({"OPENBLAS_CORETYPE": name} for flag, name in BEST_KERNELS.items() if flag in flags), {})
    told = linden(1, "--set", "gemm=blas", ranks=1, repeats=1, **best)["workers"]["gemm"]

    seconds = {f"HPL, {usual}": hpl_seconds(size, arguments.hpl_block, cores)}
    if told != usual:
        seconds[f"HPL, {told}"] = hpl_seconds(size, arguments.hpl_block, cores, **best)
    peers = list(seconds.values())
    for name, report in {
        "Linden": linden(size, *threads, repeats=repeats),
        "Linden, a rank on each core": linden(size, "--threads", "1", ranks=cores, repeats=repeats),
        f"Linden, {told}": linden(size, *threads, "--set", "gemm=blas", ranks=1, repeats=repeats, **best),
        "Linden, mixed precision (not HPL)": linden(size, *threads, "--precision", "mixed", repeats=repeats),
    }.items():
        seconds[name] = report["seconds"]
    flops = (2 / 3 * size + 1.5) * size**2
    print_table(
        f"Order {size}",
        ["Program", "Seconds", "Gflop/s", "Over HPL as installed", "Over the faster HPL"],
        [
            [
                name,
                f"{time:.2f}",
                f"{flops / time / 1e9:.0f}",
                f"{peers[0] / time:.2f}x",
                f"{min(peers) / time:.2f}x",
            ]
            for name, time in seconds.items()
        ],
    )


def uneven(arguments: argparse.Namespace) -> None:
    def run(*words: str, ranks: int = 1) -> Report:
        return linden(arguments.size, "--block", "256", *words, ranks=ranks, repeats=arguments.repeats)

    slowed, even = ("--set", f"speeds=[100,{SLOW_PERCENT}]"), ("--set", "shares=even")
    reports = {
        "Two threads, measured shares": run("--threads", "2", *slowed),
        "Two threads, even split": run("--threads", "2", *slowed, *even),
        "Two ranks, measured shares": run("--threads", "1", *slowed, ranks=2),
        "Two ranks, even split": run("--threads", "1", *slowed, *even, ranks=2),
        "The fast worker alone": run("--threads", "1"),
    }
    # Each run times both workers alone. The highest sum is the least disturbed, and the hardest to meet.
    summed = max(report["loss_gflops"]["core_gemm"] for report in reports.values())
    print_table(
        f"Order {arguments.size}; a core SLOWED to {SLOW_PERCENT}%; GEMM sum {summed:.0f} Gflop/s",
        ["Workers", "Gflop/s", "Of the summed GEMM rate"],
        [
            [name, f"{report['gflops']:.0f}", f"{report['gflops'] / summed:.0%}"]
            for name, report in reports.items()
        ],
    )


def switches(arguments: argparse.Namespace) -> None:
    """The cores are slowed until the emulated device matters beside them."""
    size = arguments.size // 5
    setting = [
        "--backend",
        "emulated",
        "--threads",
        "1",
        "--grid",
        "2x1",
        "--block",
        "64",
        "--set",
        "speeds=[2,2]",
    ]

    def rate(overlap: str, priority: str) -> str:
        chosen = ("--set", f"overlap={overlap}", "--set", f"priority={priority}")
        report = linden(size, *setting, *chosen, ranks=2, repeats=arguments.repeats, LINDEN_EMULATED_MIB="4")
        return f"{report['gflops']:.2f}"

    print_table(
        f"Gflop/s at order {size} on 2 x 1 ranks, each SLOWED to 2%, that share an EMULATED device of 4 MiB",
        ["", "No overlap", "Overlap"],
        [
            [name, rate("false", on), rate("true", on)]
            for name, on in (("No priority", "false"), ("Priority", "true"))
        ],
    )


def main() -> None:
    parts = {"hpl": against_hpl, "uneven": uneven, "switches": switches}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--size", type=int, default=8000)
    parser.add_argument("--hpl-block", type=int, default=192)
    parser.add_argument(
        "--repeats", type=int, default=3, help="of Linden; HPC Challenge is long, and runs once"
    )
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
