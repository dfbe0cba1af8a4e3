"""Times loading 1 GB in each format, beside the library that wrote it: files.py BUILD_DIR."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

ROUNDS = 7


def time_tenon(program: Path, path: Path, threads: int) -> tuple[float, int]:
    """The seconds of a load in a new process, and that process's peak in bytes."""
    environment = os.environ | {"TENON_NUM_THREADS": str(threads)}
    # GNU time, since a child of this process would inherit its peak.
    command: list[str | Path] = ["time", "--format=%M", program, path]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return float(run.stdout), int(run.stderr) * 1024


def time_peer(load: Callable[[Path], object], path: Path) -> float:
    # Tenon runs in a new process, so the peer must not reuse the pages of its previous load either.
    ctypes.CDLL(None).malloc_trim(0)
    start = time.perf_counter()
    kept = load(path)
    elapsed = time.perf_counter() - start
    del kept
    return elapsed


def main(build: str) -> None:
    program = Path(build, "tests", "copy_tensors")
    tensors = {f"t{i}": torch.rand(2048, 2048) for i in range(64)}
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    formats: dict[str, tuple[Callable[[Path], None], Callable[[Path], object]]] = {
        "npy": (lambda path: np.save(path, np.stack(list(arrays.values()))), np.load),
        "npz": (
            lambda path: np.savez(path, allow_pickle=False, **arrays),
            lambda path: dict(np.load(path)),
        ),
        "safetensors": (
            lambda path: safetensors.torch.save_file(tensors, path),
            # load_file alone only maps it.
            lambda path: [each.clone() for each in safetensors.torch.load_file(path).values()],
        ),
        "pt": (lambda path: torch.save(tensors, path), torch.load),
    }
    print(f"{'files':24}{'Tenon':>10}{'peer':>10}{'peak':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for extension, (save, load) in formats.items():
            path = Path(folder, f"data.{extension}")
            save(path)
            os.sync()
            for threads in (1, 2):
                torch.set_num_threads(threads)
                turns = [
                    (time_tenon(program, path, threads), time_peer(load, path))
                    for _ in range(ROUNDS)
                ]
                (ours, peak), theirs = (
                    min(turn[0] for turn in turns),
                    min(turn[1] for turn in turns),
                )
                label = f"{extension}, {threads} thread{'s' * (threads > 1)}"
                print(
                    f"{label:24}{ours:8.3f} s{theirs / ours:9.2f}x{peak / path.stat().st_size:9.2f}x"
                )
            path.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
