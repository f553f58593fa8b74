"""Races y = A x against PETSc's MatMult and MKL's inspector-executor, and checks every product."""

import sys
from dataclasses import dataclass

import numpy as np

import petsc_files
import programs
import race
from programs import Report
from systems import System


@dataclass(frozen=True)
class Heat:
    """Each contestant's best run on one system."""

    name: str
    nonzeros: int
    compressed: Report
    plain: Report
    peers: dict[str, Report]

    def lead(self, ours: Report, peer: str) -> float:
        return float(self.peers[peer]["seconds"] / ours["seconds"])


def run_heat(system: System, settings: race.Settings) -> Heat:
    a, x = petsc_files.read_system(system.path)
    exact, allowed = a @ x, 1e-13 * (abs(a) @ abs(x))
    best: dict[str, Report] = {}

    def enter(contestant: str, report: Report) -> None:
        if not np.all(abs(petsc_files.read_vector(programs.ANSWER) - exact) <= allowed):
            sys.exit(f"{system.name}: the product is wrong: {contestant} {report}")
        best[contestant] = min(best.get(contestant, report), report, key=lambda run: float(run["seconds"]))

    cores, path = settings.cores, system.path
    for _ in range(settings.repeats):
        ours: list[programs.Word] = ["bench", "spmv", path, "--vector", path, "--backend", "cpu"]
        enter("compressed", programs.linden(cores, *ours))
        enter("plain", programs.linden(cores, *ours, "--set", "storage.compress=false"))
        enter("PETSc", programs.petsc(cores, "-system", path, "-product"))
        if programs.has_mkl():
            enter("MKL", programs.mkl(cores, path, "general"))
            if system.symmetric:
                enter("MKL", programs.mkl(cores, path, "symmetric"))
    return Heat(system.name, a.nnz, best.pop("compressed"), best.pop("plain"), best)


def milliseconds(report: Report) -> str:
    return f"{1e3 * report['seconds']:.3g}" + (" (symmetric)" if report.get("symmetric") else "")


def print_variant(title: str, heats: list[Heat], ours: list[Report]) -> None:
    peers = list(heats[0].peers)
    pairs = list(zip(heats, ours, strict=True))
    rows = [
        [
            heat.name,
            f"{heat.nonzeros:,}",
            report["format"],
            f"{report['roofline_fraction']:.0%}",
            *map(milliseconds, [report, *heat.peers.values()]),
            *(race.speedup(heat.lead(report, peer)) for peer in peers),
        ]
        for heat, report in pairs
    ]
    stencils = [pair for pair in pairs if pair[0].name.startswith("stencil")]
    others = [pair for pair in pairs if not pair[0].name.startswith("stencil")]
    for label, group in (("stencils", stencils), ("others", others), ("all", pairs)):
        if group:
            means = [race.speedup(*(heat.lead(report, peer) for heat, report in group)) for peer in peers]
            rows.append([f"**geometric mean, {label}**", *[""] * (4 + len(peers)), *means])
    header = ["System", "Nonzeros", "Format", "Share of roof", "Linden, ms"]
    print(f"### {title}\n")
    race.print_table([*header, *(f"{peer}, ms" for peer in peers), *(f"Over {peer}" for peer in peers)], rows)


def main() -> None:
    settings = race.parse_settings(__doc__)
    heats = [run_heat(system, settings) for system in race.each_system(settings)]
    race.print_heading("One product", settings, (peer["version"] for peer in heats[0].peers.values()))
    print_variant("With value compression (the default)", heats, [heat.compressed for heat in heats])
    print_variant("Without value compression", heats, [heat.plain for heat in heats])
    roof = np.median([heat.plain["roof_bytes_per_second"] for heat in heats])
    print(f"The memory roof is {roof / 1e9:.1f} GB/s. A share above 100% means that data stayed in cache.")
    if not programs.has_mkl():
        print("MKL was skipped, as it could not be installed.")


if __name__ == "__main__":
    main()
