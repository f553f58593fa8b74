"""Races the sparse direct solver against MKL PARDISO, MUMPS and CHOLMOD, and checks every residual.
The system `cube`, the 7-point Laplacian on 100³, runs only when named, and on Linden alone."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import direct_systems
import programs
import race
from direct_systems import Kind, Structure, System
from programs import Report

COLUMNS = 64
TOLERANCE = 1e-8
LINDEN, UNREFINED = "Linden", "Linden, unrefined"
OPENBLAS = ("libopenblas=*=*openmp*", "libblas=*=*openblas")


@dataclass(frozen=True)
class Peer:
    environment: str
    packages: tuple[str, ...]
    libraries: tuple[str, ...]
    version: str  # How the version that the published figures are for starts.


PEERS = {
    "PARDISO": Peer("mkl", (programs.MKL_PACKAGE,), ("mkl_rt",), "MKL 2025"),
    "MUMPS": Peer("mumps", ("mumps-seq=5.8", *OPENBLAS), ("dmumps_seq", "zmumps_seq"), "MUMPS 5.8"),
    "CHOLMOD": Peer("cholmod", ("suitesparse=7", *OPENBLAS), ("cholmod",), "CHOLMOD 5"),
}


def is_installed(name: str) -> bool:
    return programs.install(name, programs.WORK / PEERS[name].environment, *PEERS[name].packages)


@cache
def build_against(source: str, peer: Peer) -> Path:
    prefix = programs.WORK / peer.environment
    libraries = [f"{prefix}/lib/lib{name}.so" for name in peer.libraries]
    return programs.build_peer(source, "c++", [f"-I{prefix}/include", *libraries, f"-Wl,-rpath,{prefix}/lib"])


def build_linden(library: Path) -> Path:
    if not library.exists():
        sys.exit(f"There is no {library}; run `make library`, or give --library.")
    flags = [f"-I{programs.HERE.parent}/include", str(library), f"-Wl,-rpath,{library.parent}"]
    return programs.build_peer("linden", "c++", flags, always=True)


def settings_to_try(name: str, kind: Kind) -> list[list[str]]:
    if name not in PEERS:
        return [["unrefined"] if name == UNREFINED else []]
    if name == "CHOLMOD" and kind.structure != Structure.DEFINITE:
        return []
    orderings = [[]] if kind.solid else [[], ["minimum_degree"]]
    if name == "PARDISO" and kind.structure == Structure.SYMMETRIC:
        return [*orderings, ["matching"]]
    return orderings


def run(program: Path, system: System, columns: int, words: list[str], cores: int) -> Report:
    threads = {"OMP_NUM_THREADS": str(cores), "MKL_NUM_THREADS": str(cores), "MKL_DYNAMIC": "false"}
    return programs.run([program, system.path, str(columns), *words], **threads) | {"settings": words}


@dataclass(frozen=True)
class Heat:
    """The best figures of each contestant that solved one system, and the least residuals of the others."""

    system: System
    best: dict[str, Report]
    missed: dict[str, float]


def run_heat(system: System, contestants: dict[str, Path], settings: race.Settings) -> Heat:
    """The settings with the least time to a first right answer count, and only they are repeated."""
    heat = Heat(system, {}, {})
    for name, program in contestants.items():
        choices = settings_to_try(name, system.kind)
        trials = [run(program, system, COLUMNS, words, settings.cores) for words in choices]
        if right := [trial for trial in trials if trial["residual"] <= TOLERANCE]:
            heat.best[name] = min(right, key=lambda trial: float(trial["total"]))
        elif trials:
            heat.missed[name] = min(trial["residual"] for trial in trials)
    if LINDEN in heat.missed:
        sys.exit(f"{system.name}: Linden left a residual of {heat.missed[LINDEN]:.1e}")
    for _ in range(settings.repeats - 1):
        for name, best in heat.best.items():
            again = run(contestants[name], system, COLUMNS, best["settings"], settings.cores)
            best["residual"] = max(best["residual"], again["residual"])
            if again["residual"] <= TOLERANCE:
                best.update({key: min(best[key], again[key]) for key in again if key != "residual"})
    if "CHOLMOD" in contestants:
        heat.best["METIS"] = programs.run([build_against("metis", PEERS["CHOLMOD"]), system.path])
    return heat


def print_comparison(
    title: str, heats: list[Heat], key: str, unit: float, others: list[str], ours: str = LINDEN
) -> None:
    """A ratio is the other's figure over Linden's, so above 1 Linden is ahead."""

    def figure(heat: Heat, name: str) -> str:
        if name in heat.best:
            value = heat.best[name][key] / unit
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return "missed" if name in heat.missed else ""

    def lead(group: list[Heat], name: str) -> str:
        both = [heat.best for heat in group if {ours, name} <= heat.best.keys()]
        ratios = [best[name][key] / best[ours][key] for best in both if best[name][key] * best[ours][key] > 0]
        return race.speedup(*ratios) if ratios else ""

    names = [ours, *others]
    rows = [
        [heat.system.name, *(figure(heat, name) for name in names), *(lead([heat], name) for name in others)]
        for heat in heats
    ]
    rows.append(["**geometric mean**", *[""] * len(names), *(lead(heats, name) for name in others)])
    print(f"### {title}\n")
    race.print_table(["System", *names, *(f"{name} / Linden" for name in others)], rows)


def print_residuals(heats: list[Heat], names: list[str]) -> None:
    def cell(heat: Heat, name: str) -> str:
        if name in heat.missed:
            return f"{heat.missed[name]:.0e}, missed"
        best = heat.best.get(name)
        return ", ".join([f"{best['residual']:.0e}", *best["settings"]]) if best else ""

    print(f"### The worst residual, which must be at most {TOLERANCE:g}, and the settings that won\n")
    race.print_table(
        ["System", "Rows", *names],
        ([heat.system.name, f"{heat.system.rows:,}", *(cell(heat, n) for n in names)] for heat in heats),
    )


def print_race(heats: list[Heat], wanted: list[str], settings: race.Settings) -> None:
    peers = [name for name in wanted if is_installed(name)]
    versions = {name: heat.best[name]["version"] for heat in heats for name in peers if name in heat.best}
    race.print_heading("Sparse direct solvers", settings, versions.values() or ["Linden alone"])
    for name in wanted:
        if name not in peers:
            print(f"**{name} is missing,** as it could not be installed.\n")
        elif name in versions and not versions[name].startswith(PEERS[name].version):
            print(f"**{name} is {versions[name]},** not the {PEERS[name].version} that this race is for.\n")
    print("A ratio above 1 means that Linden is ahead.\n")
    for title, key in (
        ("Analysis, factorization and one solve", "total"),
        ("Analysis", "analysis"),
        ("Factorization", "factorization"),
        ("One solve, which Linden refines and checks", "solve"),
        ("Refactorization", "refactorization"),
        (f"{COLUMNS} right-hand sides, which Linden refines and checks", "many"),
    ):
        print_comparison(f"{title}, ms", heats, key, 1e-3, peers)
    print_comparison(
        f"{COLUMNS} right-hand sides, substitution alone, ms", heats, "many", 1e-3, peers, UNREFINED
    )
    print_comparison("Peak memory beyond the matrix, to the first solve, MiB", heats, "bytes", 2**20, peers)
    if "CHOLMOD" in peers:
        print_comparison("Fill: millions of entries in the factors", heats, "entries", 1e6, ["METIS", *peers])
    else:
        print_comparison("Fill: millions of entries in the factors", heats, "entries", 1e6, peers)
        print("METIS's fill is missing, as CHOLMOD counts it.\n")
    print("PARDISO and MUMPS count their supernodes' explicit zeros; the others do not.\n")
    print_residuals(heats, [LINDEN, UNREFINED, *peers])


def print_cube(system: System, linden: Path, cores: int) -> None:
    report = run(linden, system, 0, [], cores)
    if report["residual"] > TOLERANCE:
        sys.exit(f"cube: Linden left a residual of {report['residual']:.1e}")
    cells = {"Rows": f"{system.rows:,}", "Entries in the factor": f"{report['entries']:,.0f}"}
    cells |= {f"{key.title()}, s": f"{report[key]:.3g}" for key in ("analysis", "factorization", "solve")}
    cells["Peak of the whole process, GiB"] = f"{report['process_bytes'] / 2**30:.2f}"
    cells["Residual"] = f"{report['residual']:.0e}"
    print(f"## The 7-point Laplacian on {round(system.rows ** (1 / 3))}³, on {cores} cores\n")
    race.print_table(list(cells), [list(cells.values())])


def main() -> None:
    kinds = {**direct_systems.KINDS, "cube": direct_systems.CUBE}
    parser = race.settings_parser(__doc__, kinds)
    parser.add_argument("--peers", nargs="*", type=str.upper, choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--library", type=Path, default=programs.BUILD / "lib" / "liblinden.so", help="Linden's"
    )
    args = parser.parse_args()
    settings = race.checked_settings(parser, args, direct_systems.KINDS, kinds)

    def prepare(name: str) -> System:
        print(f"{name} ...", file=sys.stderr, flush=True)
        return direct_systems.prepare(name, kinds[name], settings.scale, programs.WORK / "systems")

    linden = build_linden(args.library.resolve())
    if names := [name for name in settings.names if name != "cube"]:
        peers = {name: build_against(name.lower(), PEERS[name]) for name in args.peers if is_installed(name)}
        contestants = {LINDEN: linden, UNREFINED: linden, **peers}
        print_race([run_heat(prepare(name), contestants, settings) for name in names], args.peers, settings)
    if "cube" in settings.names:
        print_cube(prepare("cube"), linden, settings.cores)


if __name__ == "__main__":
    main()
