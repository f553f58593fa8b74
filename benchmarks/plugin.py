"""Races Linden's PETSc plug-in against BoomerAMG, inside one PETSc program with a rank on each core."""

import sys

import programs
import race
from solvers import CONFIGURATIONS, Answers, Run, fastest, krylov_for, print_race, run_petsc
from systems import System

NAMES = ("porous", "convection", "tetrahedra")
PLUGIN: list[programs.Word] = ["-dll_append", programs.BUILD / "lib" / "liblinden_petsc.so"]


def run_heat(system: System, settings: race.Settings) -> tuple[Run, Run]:
    """The best run of the plug-in, with its conversion of the matrix, and of BoomerAMG."""
    answers = Answers(system.path)
    method, krylov = krylov_for(system)
    ours: list[Run] = []
    theirs: list[Run] = []
    for _ in range(settings.repeats):
        ours += run_petsc("linden", [*PLUGIN, "-ksp_type", "linden"], answers, settings.cores, [])
        for name in ("BoomerAMG, aggressive", "BoomerAMG"):
            options = [*krylov, *CONFIGURATIONS[name]]
            theirs += run_petsc(f"{method} + {name}", options, answers, settings.cores, theirs)
    if not (ours and theirs):
        sys.exit(f"{system.name}: {'BoomerAMG' if ours else 'the plug-in'} did not reach the tolerance")
    return fastest(ours), fastest(theirs)


def main() -> None:
    settings = race.parse_settings(__doc__, NAMES)
    heats = {system.name: run_heat(system, settings) for system in race.each_system(settings)}
    print_race("Inside PETSc", "Best of BoomerAMG", heats, settings)


if __name__ == "__main__":
    main()
