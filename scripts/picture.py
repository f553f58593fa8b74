"""picture.py OUT.svg: runs the pipe example, and sets two figures of its report side by side."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIGURES = {
    "The field": "Water flows past a hot copper pipe, in °C",
    "Convergence": "The solver, picked by Linden",
}
WIDTH, MARGIN, HEADING = 560, 20, 44


def run_example() -> str:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples/pipe", folder, dirs_exist_ok=True)
        simulate = [str(ROOT / "build/linden"), "simulate", "case.json", "--set", "refine=1"]
        for command in (["gmsh", "-2", "pipe.geo"], [*simulate, "--report", "page.html"]):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (Path(folder) / "page.html").read_text(encoding="utf-8")


def figure(page: str, title: str) -> tuple[str, int]:
    found = re.search(
        f'<h2>{title}</h2>\n<svg[^>]* viewBox="0 0 {WIDTH} (\\d+)"[^>]*>(.*?)</svg>', page, re.S
    )
    if not found:
        sys.exit(f'the report has no figure "{title}"')
    return found[2], int(found[1])


def main() -> None:
    page = run_example()
    figures = {heading: figure(page, title) for title, heading in FIGURES.items()}
    tallest = max(height for _, height in figures.values())
    width, height = len(figures) * (WIDTH + MARGIN) + MARGIN, HEADING + tallest + MARGIN // 2
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' height="{height}" font-family="system-ui, sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
    ]
    for place, (heading, (body, own_height)) in enumerate(figures.items()):
        left = MARGIN + place * (WIDTH + MARGIN)
        lines.append(
            f'<text x="{left + WIDTH // 2}" y="30" text-anchor="middle" font-size="17" font-weight="600"'
            f' fill="#1f2a30">{heading}</text>'
        )
        lines.append(f'<g transform="translate({left} {HEADING + (tallest - own_height) // 4})">{body}</g>')
    Path(sys.argv[1]).write_text("\n".join([*lines, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
