"""Races the assembly of a SUPG transport matrix against DOLFINx, on cubes of distorted cells."""

import sys

import programs
import race
from programs import Report

CELLS_IN_A_BRICK = {"hex8": 1, "tet4": 6}


def run_heat(element: str, settings: race.Settings) -> tuple[Report, Report]:
    """Each side's best run, Linden's first."""
    print(f"{element} ...", file=sys.stderr, flush=True)
    side = round((1e6 * settings.scale / CELLS_IN_A_BRICK[element]) ** (1 / 3))
    cells = CELLS_IN_A_BRICK[element] * side**3
    flags = f"--elements {element} --cells {cells} --sweep none --solve none --backend cpu --json"
    command: list[programs.Word] = [programs.BUILD / "linden", "bench", "assembly", *flags.split()]
    ours, theirs = [], []
    for _ in range(settings.repeats):
        ours.append(programs.run([*command, "--threads", str(settings.cores)])["runs"][0])
        theirs.append(programs.dolfinx(settings.cores, element, str(side)))
    # With a reaction of 1, the entries add up to the volume, which the distortion hardly changes.
    for report in ours + theirs:
        if report["cells"] != cells or abs(report["sum"] - 1) > 0.5 / side:
            sys.exit(f"{element}: the matrix is wrong: {report}")
    return min(ours, key=seconds), min(theirs, key=seconds)


def seconds(report: Report) -> float:
    return float(report["seconds"])


def main() -> None:
    settings = race.parse_settings(__doc__, CELLS_IN_A_BRICK, CELLS_IN_A_BRICK)
    heats = {element: run_heat(element, settings) for element in settings.names}
    leads = {element: seconds(theirs) / seconds(ours) for element, (ours, theirs) in heats.items()}
    race.print_heading("Assembly", settings, (theirs["version"] for _, theirs in heats.values()))
    rows = []
    for element, heat in heats.items():
        times = [f"{1e3 * seconds(run):.3g}" for run in heat]
        rows.append([element, f"{heat[0]['cells']:,}", *times, race.speedup(leads[element])])
    rows.append(["**geometric mean**", "", "", "", race.speedup(*leads.values())])
    race.print_table(["Element", "Cells", "Linden, ms", "DOLFINx, ms", "Over DOLFINx"], rows)


if __name__ == "__main__":
    main()
