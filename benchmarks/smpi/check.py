"""Checks the scaling model against Linden's own code on a cluster that SimGrid simulates."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

GPUS_PER_NODE = 4
# Plain sharing of links, and the collectives that an MPI picks for short messages.
SETTINGS = {
    "smpi/simulate-computation": "no",
    "smpi/bw-factor": "0:1",
    "smpi/lat-factor": "0:1",
    "network/crosstraffic": "0",
    "network/weight-S": "0",
    "smpi/allreduce": "rdb",
    "smpi/allgather": "bruck",
    "smpi/alltoall": "bruck",
    "smpi/display-timing": "no",
}


@dataclass
class Case:
    """One process holds every rank's rows, so the blocks are small. Slower memory and links then give
    the kernels and messages the times of large ones."""

    bound_by: str
    points: int
    side: int
    ranks: int
    slower_memory: float = 1
    slower_links: float = 1

    def machine(self) -> dict[str, float]:
        return {
            "gpus_per_node": GPUS_PER_NODE,
            "memory_bytes_per_second": 4e12 / self.slower_memory,
            "node_bytes_per_second": 150e9 / self.slower_links,
            "node_latency_seconds": 1e-6,
            "network_bytes_per_second": 25e9 / self.slower_links,
            "network_latency_seconds": 3e-6,
            "jitter_seconds": 0,  # The simulator has none.
        }


CASES = [
    Case("latency", 27, 64, 512),
    Case("memory", 7, 64, 512, slower_memory=20000, slower_links=730),
    Case("network", 7, 64, 512, slower_memory=1000, slower_links=2000),
    Case("all three", 9, 500, 600, slower_memory=1000, slower_links=1000),
]


def platform(ranks: int, machine: dict[str, float]) -> str:
    """A link for each two GPUs of a node, and one from each GPU to a switch that never blocks."""

    def link(name: str, kind: str, latency_share: float) -> str:
        return (
            f'<link id="{name}" bandwidth="{machine[f"{kind}_bytes_per_second"]}Bps" '
            f'latency="{latency_share * machine[f"{kind}_latency_seconds"]}s" sharing_policy="SPLITDUPLEX"/>'
        )

    def route(source: str, target: str, name: str) -> str:
        return f'<route src="{source}" dst="{target}"><link_ctn id="{name}" direction="UP"/></route>'

    pairs = [(a, b) for b in range(ranks) for a in range(b - b % GPUS_PER_NODE, b)]
    return "\n".join(
        [
            '<?xml version="1.0"?>',
            '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">',
            '<platform version="4.1"><zone id="cluster" routing="Floyd">',
            *(f'<host id="gpu{a}" speed="1Gf"/>' for a in range(ranks)),
            '<router id="switch"/>',
            *(link(f"port{a}", "network", 0.5) for a in range(ranks)),
            *(link(f"pair{a}-{b}", "node", 1) for a, b in pairs),
            *(route(f"gpu{a}", "switch", f"port{a}") for a in range(ranks)),
            *(route(f"gpu{a}", f"gpu{b}", f"pair{a}-{b}") for a, b in pairs),
            "</zone></platform>\n",
        ]
    )


def simulate(program: Path, case: Case) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "platform.xml").write_text(platform(case.ranks, case.machine()))
        Path(folder, "hosts").write_text("".join(f"gpu{a}\n" for a in range(case.ranks)))
        Path(folder, "machine.json").write_text(json.dumps(case.machine()))
        command = ["smpirun", "-no-privatize", "-np", str(case.ranks), "-platform", "platform.xml"]
        command += ["-hostfile", "hosts", "--log=root.threshold:warning"]
        command += [f"--cfg={key}:{value}" for key, value in SETTINGS.items()]
        command += [str(program.resolve()), str(case.points), str(case.side), "machine.json"]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--tolerance", type=float, default=0.2, help="the largest relative error that passes")
    args = parser.parse_args()
    print("| Bound by | Stencil | Ranks | Operation | Order | Simulated, µs | Model, µs | Error |")
    print("|---|---|---|---|---|---|---|---|")
    worst, same_shares = 0.0, True
    outputs = ThreadPoolExecutor(len(CASES)).map(lambda case: simulate(args.program, case), CASES)
    for case, output in zip(CASES, outputs, strict=True):
        for run in map(json.loads, output.splitlines()):
            error = run["predicted"] / run["simulated"] - 1
            worst, same_shares = max(worst, abs(error)), same_shares and run["same_shares"]
            print(
                f"| {case.bound_by} | {case.points} | {case.ranks} | {run['operation']} | {run['order']} "
                f"| {1e6 * run['simulated']:.1f} | {1e6 * run['predicted']:.1f} | {error:+.1%} |",
                flush=True,
            )
    print(f"\nThe largest error is {worst:.1%}.")
    print(f"The model's counts {'equal' if same_shares else 'DIFFER FROM'} every rank's own.")
    return 0 if same_shares and worst <= args.tolerance else 1


if __name__ == "__main__":
    sys.exit(main())
