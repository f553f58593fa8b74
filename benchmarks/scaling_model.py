"""Sets the scaling model's predictions beside the figures that Tsai, Bode and Anzt measured on JUPITER.

"What Will the Grace Hopper-Powered Jupiter Supercomputer Bring for Sparse Linear Algebra?", SCA/HPCAsia 2026.
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

LINDEN = Path(__file__).resolve().parent.parent / "build" / "linden"
Points = dict[int, dict[str, Any]]


@cache
def study(flags: str) -> list[dict[str, Any]]:
    words = [str(LINDEN), "bench", "scaling", "--json", *flags.split()]
    return list(json.loads(subprocess.check_output(words))["curves"])


def curve(flags: str, **wanted: str) -> Points:
    (found,) = (each for each in study(flags) if wanted.items() <= each.items())
    return {point["ranks"]: point for point in found["points"]}


def weak(points: int, storage: str, machine: str = "jupiter", rows: str = "1e7") -> Points:
    flags = f"--machine {machine} --stencils {points} --rows {rows} --scaling weak --operations spmv"
    return curve(flags, storage=storage, order="overlapped")


def on_eight(order: str, storage: str) -> dict[str, Any]:
    """27 points and ten million rows in all, on two nodes. The paper's plain order, unlike Linden's, waits
    for its messages only after the launch, so the product hides their staging in both orders."""
    flags = "stencil:27:215 --machine jupiter --ranks 8 --scaling strong --operations spmv"
    return curve(flags + " --set machine.staging_seconds=0", storage=storage, order=order)[8]


def idle_microseconds(storage: str) -> float:
    point = on_eight("plain", storage)
    return 1e6 * float(point["seconds"] - point["kernel_seconds"])


def strong(operation: str, storage: str) -> Points:
    """27 points and 163 million rows, from four GPUs on."""
    flags = "stencil:27:546 --machine jupiter --scaling strong --orders overlapped --operations spmv,cg,gmres"
    return curve(flags, storage=storage, operation=operation)


def fastest_count(operation: str, storage: str) -> float:
    points = strong(operation, storage)
    return min(points, key=lambda ranks: points[ranks]["seconds"])


def newer_hardware(storage: str) -> float:
    older, newer = (weak(27, storage, machine, "1e6")[64]["seconds"] for machine in ("jureca", "jupiter"))
    return float(older / newer)


@dataclass
class Figure:
    name: str
    published: float
    predict: Callable[[str], float]
    fitted: str = ""
    operation: str = "spmv"

    def stated_error(self) -> float:
        """What `bench scaling` prints beside its predictions."""
        known = strong(self.operation, "csr")[4]["known_error"]
        return float(known["published"] or known["strong_limit"] - 1)


def rate(points: int, published: float, fitted: str = "") -> Figure:
    return Figure(
        f"PFlop/s on 8,192 GPUs, {points} points",
        published,
        lambda storage: weak(points, storage)[8192]["gflops"] / 1e6,
        fitted,
    )


def efficiency(
    stencils: tuple[int, ...], counts: tuple[int, ...], published: float, fitted: str = ""
) -> Figure:
    def predict(storage: str) -> float:
        return 100 * statistics.fmean(weak(p, storage)[n]["efficiency"] for p in stencils for n in counts)

    where = " and ".join(f"{count:,}" for count in counts)
    return Figure(
        f"Efficiency on {where} GPUs, {'/'.join(map(str, stencils))} points, %", published, predict, fitted
    )


FIGURES = [
    Figure("Idle GPU in the plain order, µs", 54, idle_microseconds, "message_seconds"),
    rate(27, 1.9, "product_efficiency"),
    efficiency((5, 7, 9), (8192,), 60, "jitter_seconds"),
    Figure("JUPITER over JURECA (1.2 to 1.45)", 1.325, newer_hardware, "staging_seconds"),
    Figure(
        "Speed-up from overlap",
        1.2,
        lambda storage: on_eight("plain", storage)["seconds"] / on_eight("overlapped", storage)["seconds"],
    ),
    Figure(
        "That product in the plain order, µs",
        224,
        lambda storage: 1e6 * on_eight("plain", storage)["seconds"],
    ),
    efficiency((27,), (2048,), 80),
    *(efficiency((points,), (256, 512), 80) for points in (5, 7, 9)),
    rate(5, 1.2),
    rate(7, 1.0),
    rate(9, 1.4),
    Figure("GPUs on which CG is fastest", 64, lambda storage: fastest_count("cg", storage), operation="cg"),
    Figure(
        "GPUs on which GMRES is fastest",
        32,
        lambda storage: fastest_count("gmres", storage),
        operation="gmres",
    ),
]


def main() -> int:
    print(
        "| Figure | Published | Predicted, CSR | Error | Predicted, Linden's format |\n|---|---|---|---|---|"
    )
    for figure in FIGURES:
        csr, own = figure.predict("csr"), figure.predict("linden")
        error = f"fits `{figure.fitted}`" if figure.fitted else f"{csr / figure.published - 1:+.0%}"
        print(f"| {figure.name} | {figure.published:.3g} | {csr:.3g} | {error} | {own:.3g} |")
    beyond = [f.name for f in FIGURES if abs(f.predict("csr") / f.published - 1) > f.stated_error()]
    for name in beyond:
        print(f"Beyond the error that `bench scaling` states: {name}")
    return 1 if beyond else 0


if __name__ == "__main__":
    sys.exit(main())
