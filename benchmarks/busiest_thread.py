"""Counts the work of the busiest of many threads in each phase of a solve, and names what keeps it busy."""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import programs
import race
import systems
from programs import Report

GOAL = 0.02
LINES = 20
# Code that only serves its caller, which is named in its place.
PLUMBING = re.compile(
    r"HostAllocator|Executor|HostBackend|Communicator::together|trace::"
    r"|(\w+::)*(for_each_\w+|parallel_for|filled|run_parts|launch_parts|run_by_itself)$"
)


def without_brackets(name: str) -> str:
    name = name.replace("(anonymous namespace)::", "").replace("operator()", "")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]", "", name)) != name:
        name = shorter
    return name


def function_in(symbol: str) -> str | None:
    """The function of Linden's that a demangled symbol belongs to; for a loop, that of its body."""
    symbol = symbol.replace("(anonymous namespace)::", "")
    if kernel := re.search(r"run_on_threads<linden::(?:kernels::)?(\w+)", symbol):
        return f"kernel {kernel.group(1)}"
    # A template's symbol starts with its return type.
    found = re.findall(r"(?:^| )linden::((?:\w+::)*~?\w+)", without_brackets(symbol))
    if not found:
        return None
    if not PLUMBING.match(found[-1]):
        return str(found[-1])
    bodies = re.findall(r"linden::((?:\w+::)*\w+)[<(]", symbol[symbol.find(found[-1].split("::")[-1]) :])
    is_loop = "for_each_" in found[-1] or found[-1] == "parallel_for"
    return next((name for name in bodies if is_loop and not PLUMBING.match(name)), None)


def innermost_two(stack: list[int], names: dict[int, str | None]) -> str:
    callers = list(dict.fromkeys(name for address in stack if (name := names[address])))
    return " < ".join(f"`{name}`" for name in callers[:2]) or "unknown"


def functions_at(program: Path, addresses: Iterable[int]) -> dict[int, str | None]:
    wanted = sorted(set(addresses))
    text = "".join(f"{address:#x}\n" for address in wanted)
    lines = subprocess.check_output(["addr2line", "-f", "-e", program], input=text, text=True).splitlines()
    symbols = subprocess.check_output(["c++filt", "-r"], input="\n".join(lines[::2]), text=True).splitlines()
    names = {symbol: function_in(symbol) for symbol in set(symbols)}
    return {address: names[symbol] for address, symbol in zip(wanted, symbols, strict=True)}


def busiest(work: Report) -> float:
    return float(work["serial"] + work["parallel"])


def phase_rows(one: Report, many: Report) -> list[list[str]]:
    def by_name(report: Report) -> dict[str, Report]:
        sums: dict[str, Report] = defaultdict(lambda: {"serial": 0.0, "parallel": 0.0})
        for phase in [*report["phases"], report["whole"] | {"name": "**all**"}]:
            for kind in ("serial", "parallel"):
                sums[phase["name"]][kind] += phase[kind]
        return sums

    alone, total = by_name(one), busiest(one["whole"])
    return [
        [
            name,
            f"{1000 * busiest(alone[name]):.1f}",
            f"{1000 * busiest(work):.2f}",
            f"{busiest(work) / busiest(alone[name]):.1%}",
            f"{busiest(work) / total:.2%}",
            f"{work['serial'] / total:.2%}",
        ]
        for name, work in by_name(many).items()
        if busiest(alone[name]) > 0
    ]


def serial_rows(program: Path, many: Report, total: float) -> list[list[str]]:
    names = functions_at(program, (address for stack in many["stacks"] for address in stack))
    samples = Counter(innermost_two(stack, names) for stack in many["stacks"])
    share = many["whole"]["serial"] / total / max(len(many["stacks"]), 1)
    return [[name, f"{count * share:.2%}"] for name, count in samples.most_common(LINES)]


def region_rows(program: Path, many: Report, total: float) -> list[list[str]]:
    names = functions_at(program, (address for region in many["regions"] for address in region["stack"]))
    longest: dict[str, float] = defaultdict(float)
    summed: dict[str, float] = defaultdict(float)
    for region in many["regions"]:
        name = innermost_two(region["stack"], names)
        longest[name] += region["busiest"]
        summed[name] += region["all"]
    worst = sorted(longest, key=lambda name: -longest[name])[:LINES]
    return [[name, f"{longest[name] / total:.2%}", f"{summed[name] / longest[name]:.0f}"] for name in worst]


def main() -> None:
    parser = race.settings_parser(__doc__, systems.KINDS)
    parser.add_argument("--threads", type=int, default=128, help="whose work is counted")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a solver option")
    parser.add_argument("--program", type=Path, default=programs.WORK / "threads" / "threads")
    parser.set_defaults(repeats=3, cores=1)
    args = parser.parse_args()
    settings = race.checked_settings(parser, args, ["porous", "tetrahedra"], systems.KINDS)
    options = ["--backend=cpu", *(f"--set={option}" for option in args.set)]

    race.print_heading(f"The busiest of {args.threads} threads", settings, ["Linden alone"])
    print(
        "**Counted, not timed:** the threads' parts ran one after another on one core, and each was charged"
    )
    print("its processor time. Waking, waiting and contention for memory are left out. Phases nest.\n")
    for system in race.each_system(settings):
        one, many = (
            programs.run([args.program, system.path, str(settings.repeats), f"--threads={count}", *options])
            for count in (1, args.threads)
        )
        total = busiest(one["whole"])
        share = busiest(many["whole"]) / total
        print(f"### {system.name}: {share:.2%} of one thread's total; the goal is {GOAL:.0%}\n")
        print(f"{many['method']}, in {many['iterations']} iterations; {one['iterations']} on one thread.\n")
        race.print_table(
            [
                "Phase",
                "One thread, ms",
                "Busiest, ms",
                "Of that phase",
                "Of the total",
                "Serial, of the total",
            ],
            phase_rows(one, many),
        )
        race.print_table(
            ["Serial code < its caller, sampled", "Of the total"], serial_rows(args.program, many, total)
        )
        race.print_table(
            ["Parallel region < its caller", "Busiest, of the total", "Threads' worth"],
            region_rows(args.program, many, total),
        )


if __name__ == "__main__":
    main()
