"""What the races share: their flags, their systems and their tables."""

import argparse
import os
import platform
import statistics
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import programs
import systems


@dataclass(frozen=True)
class Settings:
    names: list[str]
    scale: float
    repeats: int
    cores: int


def settings_parser(description: str | None, kinds: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="SYSTEM", help=f"of {', '.join(kinds)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument(
        "--repeats", type=int, default=2, help="runs of each program, of which the best counts"
    )
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for every program")
    return parser


def checked_settings(
    parser: argparse.ArgumentParser,
    args: argparse.Namespace,
    default_names: Iterable[str],
    kinds: Iterable[str],
) -> Settings:
    if unknown := set(args.names) - set(kinds):
        parser.error(f"there is no system {unknown.pop()}")
    if not (args.scale >= 0.001 and args.repeats >= 1 and args.cores >= 1):
        parser.error("--scale must be at least 0.001, and --repeats and --cores at least 1")
    return Settings(args.names or list(default_names), args.scale, args.repeats, args.cores)


def parse_settings(
    description: str | None,
    default_names: Iterable[str] = systems.KINDS,
    kinds: Iterable[str] = systems.KINDS,
) -> Settings:
    parser = settings_parser(description, kinds)
    return checked_settings(parser, parser.parse_args(), default_names, kinds)


def each_system(settings: Settings) -> Iterator[systems.System]:
    for name in settings.names:
        print(f"{name} ...", file=sys.stderr, flush=True)
        yield systems.prepare(name, settings.scale, programs.WORK / "systems")


def print_heading(title: str, settings: Settings, versions: Iterable[str]) -> None:
    facts = dict(line.partition("\t")[::2] for line in Path("/proc/cpuinfo").read_text().splitlines())
    processor = facts.get("model name", platform.machine()).strip(": ")
    flags = facts.get("flags", "").split()
    simd = [name for flag, name in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in flags][:1]
    print(f"## {title}\n")
    print(
        ", ".join([processor, *simd, f"{settings.cores} cores"]) + ".", ", ".join(sorted(set(versions))) + "."
    )
    print(f"Scale {settings.scale:g}, best of {settings.repeats}.\n")


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def speedup(*ratios: float) -> str:
    """Their geometric mean."""
    return f"{statistics.geometric_mean(ratios):.2f}x"
