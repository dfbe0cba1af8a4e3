"""Runs clang-tidy once on each source file of a build: tidy.py BUILD_DIR CLANG_TIDY [ARGS]."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# What clang lacks, and -Werror, since .clang-tidy decides what is an error.
DROPPED_FLAGS = re.compile(
    r" -(Werror|fno-gnu-unique|fno-unswitch-loops|f(no-)?sched\S+|fno-tree-\S+|Wno-maybe-\S+"
    r"|-param=\S+)"
)


def commands_to_check(build: Path) -> list[dict[str, str]]:
    """One command per file: kernels as the AVX2 tier sees them, and benchmarks as Tenon does."""
    chosen = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        repeated = re.search(r"tenon_(baseline|avx512)\.dir|WITH_LIBTORCH", entry["command"])
        if not repeated and not Path(entry["file"]).is_relative_to(build):
            chosen[entry["file"]] = entry | {"command": DROPPED_FLAGS.sub("", entry["command"])}
    return list(chosen.values())


def main(build: str, *clang_tidy: str) -> int:
    commands = commands_to_check(Path(build).resolve())
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(commands))

        def check(entry: dict[str, str]) -> bool:
            arguments = [*clang_tidy, "--quiet", "-p", database, entry["file"]]
            run = subprocess.run(arguments, capture_output=True, text=True, check=False)
            if run.returncode != 0:
                print(run.stdout or run.stderr, flush=True)
            return run.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            clean = sum(pool.map(check, commands))
    print(f"clang-tidy: {clean} of {len(commands)} files are clean")
    return 0 if commands and clean == len(commands) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
