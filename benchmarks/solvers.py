"""Races set-up plus solve, with no options, against the best of several PETSc and hypre configurations."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np

import petsc_files
import programs
import race
from programs import Report
from systems import System

TOLERANCE = 1e-8
# PETSc stops on its recurrence's residual, which drifts a little from the true one.
PEER_ALLOWANCE = 2


def boomeramg(**options: str | int) -> list[str]:
    """hypre's multigrid, with low-complexity coarsening and a symmetric smoother."""
    tuned: dict[str, str | int] = {
        "coarsen_type": "HMIS",
        "interp_type": "ext+i",
        "P_max": 4,
        "relax_type_down": "l1-Gauss-Seidel",
        "relax_type_up": "backward-l1-Gauss-Seidel",
    }
    pairs = [(f"-pc_hypre_boomeramg_{key}", str(value)) for key, value in (tuned | options).items()]
    return ["-pc_type", "hypre", *(word for pair in pairs for word in pair)]


CONFIGURATIONS = {
    "BoomerAMG, aggressive": boomeramg(agg_nl=1),
    "BoomerAMG": boomeramg(),
    "GAMG": ["-pc_type", "gamg"],
    "block ILU(0)": ["-pc_type", "bjacobi"],
    "Jacobi": ["-pc_type", "jacobi"],
}
# The likely winner runs first, so that the others can be stopped once they have lost.
FAVOURITES = {"elasticity": "GAMG", "powerlaw": "Jacobi"}


@dataclass(frozen=True)
class Run:
    method: str
    seconds: float
    report: Report

    def cells(self) -> list[str]:
        return [self.method, str(self.report["iterations"]), f"{self.seconds:.3g}"]


def run_heat(system: System, settings: race.Settings) -> tuple[Run, Run]:
    a, b = petsc_files.read_system(system.path)

    def residual() -> float:
        return float(np.linalg.norm(b - a @ petsc_files.read_vector(programs.ANSWER)) / np.linalg.norm(b))

    def run_linden() -> Run:
        nodes: list[programs.Word] = ["--coordinates", system.coordinates] if system.coordinates else []
        report = programs.linden(settings.cores, "solve", system.path, "--backend", "cpu", *nodes)
        if not residual() <= 1.01 * TOLERANCE:
            sys.exit(f"{system.name}: Linden's answer leaves a residual of {residual():.2e}")
        return Run(report["method"], report["seconds"]["setup"] + report["seconds"]["solve"], report)

    def run_petsc(name: str, to_beat: list[Run]) -> list[Run]:
        """The run, if it solved the system."""
        method = "cg" if system.symmetric else "bcgs"
        words: list[programs.Word] = ["-system", system.path, "-ksp_type", method, *CONFIGURATIONS[name]]
        words += ["-ksp_rtol", str(TOLERANCE), "-ksp_pc_side", "left" if system.symmetric else "right"]
        words += ["-coordinates", system.coordinates] if system.coordinates else []
        words += ["-give_up_after", str(fastest(to_beat).seconds)] if to_beat else []
        # A set-up cannot give up by itself. The margin is for starting the ranks and reading the file.
        limit = fastest(to_beat).seconds + 2 + system.path.stat().st_size / 1e8 if to_beat else None
        try:
            report = programs.petsc(settings.cores, *words, limit=limit)
        except subprocess.TimeoutExpired:
            return []
        solved = residual() <= PEER_ALLOWANCE * TOLERANCE
        return [Run(f"{method} + {name}", report["seconds"], report)] if solved else []

    ours: list[Run] = []
    theirs: list[Run] = []
    for _ in range(settings.repeats):
        ours.append(run_linden())
        for name in sorted(CONFIGURATIONS, key=lambda name: name != FAVOURITES.get(system.name)):
            theirs += run_petsc(name, theirs)
    if not theirs:
        sys.exit(f"{system.name}: no configuration of PETSc reached the tolerance")
    return fastest(ours), fastest(theirs)


def fastest(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def main() -> None:
    settings = race.parse_settings(__doc__)
    heats = {system.name: run_heat(system, settings) for system in race.each_system(settings)}
    leads = {name: theirs.seconds / ours.seconds for name, (ours, theirs) in heats.items()}
    rows = [
        [name, f"{ours.report['rows']:,}", *ours.cells(), *theirs.cells(), race.speedup(leads[name])]
        for name, (ours, theirs) in heats.items()
    ]
    rows.append(["**geometric mean**", *[""] * 7, race.speedup(*leads.values())])
    versions = (theirs.report["version"] for _, theirs in heats.values())
    race.print_heading(f"Set-up plus solve, to {TOLERANCE:g}", settings, versions)
    each = ["Iterations", "Seconds"]
    race.print_table(["System", "Rows", "Linden", *each, "Best of PETSc and hypre", *each, "Speed-up"], rows)


if __name__ == "__main__":
    main()
