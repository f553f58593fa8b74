"""Times a solver's update for new values on the same pattern, beside a fresh set-up for those values."""

import programs
import race
from systems import System

PROGRAM = programs.BUILD / "benchmarks" / "reuse" / "reuse"


def measure(system: System, settings: race.Settings) -> list[str]:
    files: list[programs.Word] = [system.path, system.coordinates] if system.coordinates else [system.path]
    runs = [
        programs.run([PROGRAM, *files, "--threads", str(settings.cores)]) for _ in range(settings.repeats)
    ]
    fresh, updated = (min(run[kind]["setup"] for run in runs) for kind in ("fresh", "updated"))
    iterations = [str(runs[0][kind]["iterations"]) for kind in ("fresh", "updated")]
    return [system.name, f"{fresh:.3g}", f"{updated:.3g}", f"{updated / fresh:.0%}", *iterations]


def main() -> None:
    settings = race.parse_settings(__doc__)
    rows = [measure(system, settings) for system in race.each_system(settings)]
    race.print_heading("New values on the same pattern", settings, ["Linden alone"])
    race.print_table(
        ["System", "Fresh set-up, s", "Update, s", "Share", "Iterations, fresh", "Updated"], rows
    )


if __name__ == "__main__":
    main()
