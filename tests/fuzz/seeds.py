"""Writes the first inputs of a fuzz target: seeds.py TARGET FOLDER."""

import struct
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def configurations() -> list[str | bytes]:
    return [
        '// A note.\n{"method": {"type": "GMRES", "restart": 2e1,}, /* */ "tolerance": .1D-7, "ranks": {}}',
        '{"preconditioner": {"type": "schwarz", "local": {"type": "multigrid"}}, "storage": {"half": True}}',
        '{"type": "solver::Cg", "criteria": [{"type": "Iteration", "max_iters": 9}, {"type": "ResidualNorm",'
        ' "reduction_factor": 1e-6, "baseline": "rhs_norm"}], "preconditioner": {"type":'
        ' "preconditioner::Jacobi", "max_block_size": 4}}',
        '{"type": "solver::Gmres", "krylov_dim": 9, "criteria": {"iteration": 5}, "preconditioner": {"type":'
        ' "solver::Multigrid", "mg_level": [{"type": "multigrid::Pgm"}], "pre_smoother": [{"type":'
        ' "solver::Ir", "criteria": {"iteration": 1}, "solver": {"type": "preconditioner::Ilu",'
        ' "factorization": {"type": "factorization::ParIlu"}}}]}}',
        "# A note\nLinearSolver = ginkgo;\nexecutor = 'omp'\nmethod = cg // more\nmethod.flexible = true\n",
        '{"method": "é\\u00e9"}'.encode("utf-16"),
    ]


def cases() -> list[str | bytes]:
    return [
        (ROOT / "examples/pipe/case.json").read_text(encoding="utf-8"),
        '{"mesh": {"box": {"cells": [2, 2], "element": "tri6", "upper": [1, "h"]}}, "refine": 1, "constants":'
        ' {"h": "2*k", "k": 1}, "random": {"g": {"length": 1}}, "equation": {"diffusion": [[1, 0], [0, "g"]],'
        ' "velocity": {"field": "v"}}, "time": {"end": 1, "step": 0.1, "scheme": "euler", "initial": "x"}}',
        '{"mesh": "a.msh", "boundaries": {"a": {"transfer": 1, "ambient": "t"}}, "probes": {"p": [0]},'
        ' "lines": {"l": {"from": [0], "to": [1], "points": 3}}, "integrals": {"i": {"formula": "u",'
        ' "boundary": "a"}}, "stabilization": {"type": "asgs"}, "nonlinear": {"depth": 2}, "solver": {}}',
        "x < 1 && !(y >= 2 || t != 0) ? -u^2.5 / (h + 1D-3) : max(sin(pi * x), atan2(y, u), erf(z) ** u)",
        "if(u == 0, sqrt(abs(u)), log10(exp(u))) * pow(tanh(t), floor(.5e1)) - min(u, sign(x))",
    ]


def meshes() -> list[str | bytes]:
    names = '$PhysicalNames\n2\n1 1 "wall"\n2 2 "body"\n$EndPhysicalNames\n'
    data = '$NodeData\n1\n"k"\n1\n0\n3\n0\n1\n2\n1 0.5\n3 nan\n$EndNodeData\n'
    corners = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
    nodes = "".join(f"{k + 1} {x} {y} {z}\n" for k, (x, y, z) in enumerate(corners))
    old = f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n{names}$Nodes\n8\n{nodes}$EndNodes\n$Elements\n"
    return [
        f"{old}3\n1 1 2 1 1 1 2\n2 2 2 2 1 1 2 3\n3 2 2 2 1 1 3 4\n$EndElements\n{data}",
        f"{old}4\n1 5 1 1 1 2 3 4 5 6 7 8\n2 4 0 1 2 4 5\n3 3 1 2 1 2 3 4\n4 15 1 3 1\n$EndElements\n",
        f"$MeshFormat\n4.1 0 8\n$EndMeshFormat\n{names}$Entities\n0 1 1 0\n1 0 0 0 1 0 0 1 1 0\n"
        "1 0 0 0 1 1 0 1 2 1 1\n$EndEntities\n$Nodes\n1 3 1 9\n2 1 0 3\n1\n9\n3\n0 0 0\n1 0 0\n0 1 0\n"
        f"$EndNodes\n$Elements\n2 2 1 2\n1 1 1 1\n1 1 9\n2 1 2 1\n2 1 9 3\n$EndElements\n{data}",
        b"$MeshFormat\n2.2 1 8\n\1\0\0\0\n$EndMeshFormat\n$Nodes\n2\n"
        + struct.pack("<i3di3d", 1, 0, 0, 0, 2, 1, 0, 0)
        + b"\n$EndNodes\n$Elements\n1\n"
        + struct.pack("<7i", 1, 1, 1, 1, 5, 1, 2)
        + b"\n$EndElements\n",
        b"$MeshFormat\n4.1 1 8\n\0\0\0\1\n$EndMeshFormat\n$Nodes\n"
        + struct.pack(">4q3i3q6d", 1, 2, 1, 2, 1, 1, 0, 2, 1, 2, 0, 0, 0, 1, 0, 0)
        + b"\n$EndNodes\n$Elements\n"
        + struct.pack(">4q3i4q", 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
        + b"\n$EndElements\n",
    ]


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[target]()):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


if __name__ == "__main__":
    main()
