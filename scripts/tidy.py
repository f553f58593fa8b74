"""Runs clang-tidy, in parallel, on those of the given files that the build compiles."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
DATABASE = BUILD / "lint" / "compile_commands.json"


def write_database() -> set[Path]:
    """Keeps one command for each file. Of a SIMD file's several, the last is for the widest level."""
    commands = {entry["file"]: entry for entry in json.loads((BUILD / DATABASE.name).read_text())}
    DATABASE.parent.mkdir(exist_ok=True)
    DATABASE.write_text(json.dumps(list(commands.values())))
    return {Path(file).resolve() for file in commands}


def is_clean(file: Path) -> bool:
    # The compiler has had its say on warnings, and some of its flags mean nothing to Clang.
    command = ["clang-tidy-19", "--quiet", "-p", str(DATABASE.parent), "--extra-arg=-w", str(file)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    compiled = write_database() & {file.resolve() for file in args.files}
    longest_first = sorted(compiled, key=lambda file: -file.stat().st_size)
    with ThreadPoolExecutor(args.jobs) as pool:
        clean = list(pool.map(is_clean, longest_first))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
