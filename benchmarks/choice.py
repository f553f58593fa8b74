"""Races `auto` against the other configurations of `linden bench solver`, from a tenth to four times each
application's size."""

import sys

import application_systems
import programs
import race
from applications import hint_words
from programs import Report

SIZES = (0.1, 1, 4)


def total(run: Report) -> float:
    return float(run["seconds"]["total"])


def compare(name: str, scale: float, cores: int) -> tuple[Report, Report]:
    """The run of `auto`, and the quickest of all that converged."""
    system = application_systems.prepare(name, scale, programs.WORK / "applications")
    words: list[programs.Word] = [system.path, *hint_words(system, "--"), "--threads", str(cores), "--json"]
    runs: list[Report] = programs.run([programs.BUILD / "linden", "bench", "solver", *words])["runs"]
    if runs[0]["status"] != "converged":
        sys.exit(f"{name}: auto ended as {runs[0]['status']} at scale {scale:g}")
    return runs[0], min((run for run in runs if run["status"] == "converged"), key=total)


def main() -> None:
    settings = race.parse_settings(__doc__, application_systems.KINDS, application_systems.KINDS)
    rows, losses = [], {}
    for name in settings.names:
        row = [name]
        for size in SIZES:
            print(f"{name} at {size:g} ...", file=sys.stderr, flush=True)
            automatic, best = compare(name, size * settings.scale, settings.cores)
            loss = losses[f"{name} at {size:g}"] = total(automatic) / total(best)
            winner = "" if best is automatic else f" of {best['name']}"
            row += [f"{automatic['method']}, {automatic['iterations']}", race.speedup(loss) + winner]
        rows.append(row)
    print("## The time of `auto` over the best configuration's\n")
    header = [cell for size in SIZES for cell in (f"At {size:g}: choice, iterations", "Time")]
    race.print_table(["System", *header], rows)
    worst = max(losses, key=lambda case: losses[case])
    print(f"Mean {race.speedup(*losses.values())}; worst {race.speedup(losses[worst])}, {worst}.\n")


if __name__ == "__main__":
    main()
