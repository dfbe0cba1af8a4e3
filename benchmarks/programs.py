"""Drives the benchmark programs, and checks their results against each other."""

import argparse
import math
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass, field

TUNED_ALLOCATOR = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
)
# What holds libtorch, oneDNN and MKL to the instructions of each TENON_ISA.
ISA_VARIABLES = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
PEER_ISAS = {"avx2": ("avx2", "AVX2", "AVX2"), "baseline": ("default", "SSE41", "SSE4_2")}
# Ratios within this factor of 1 are level.
MARGIN = 1.1
DIED = "the program died"


@dataclass
class Case:
    """The best time of each program, in nanoseconds, and what each computed or why it did not."""

    times: dict[str, float] = field(default_factory=dict)
    results: dict[str, tuple[float, str]] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    inputs: str = ""

    def speedup(self, peer: str) -> float:
        return self.times[peer] / self.times["tenon"]

    def at_limit(self) -> bool:
        return "limit" in self.times and self.speedup("limit") * MARGIN >= 1


class Program:
    """A running benchmark program, stopped between turns so that its threads cannot spin."""

    def __init__(self, args: argparse.Namespace, name: str, threads: int) -> None:
        self.environment = {
            variable: value
            for variable, value in os.environ.items()
            if variable not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        }
        self.environment |= {"BENCH_SEED": str(args.seed), "BENCH_THREADS": str(threads)}
        if isas := PEER_ISAS.get(os.environ.get("TENON_ISA", "")):
            self.environment.update(zip(ISA_VARIABLES, isas, strict=True))
        if name == "tuned":
            self.environment["GLIBC_TUNABLES"] = TUNED_ALLOCATOR
        executable = {"tuned": "libtorch", "limit": "tenon", "streamed-limit": "tenon"}.get(
            name, name
        )
        self.name = name
        self.prefix = f"{name}:" if name.endswith("limit") else ""
        self.command = [
            args.programs / f"bench_{executable}",
            f"--benchmark_min_time={args.seconds}",
        ]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.cases = self.read_line().split() or sys.exit(f"{self.name} did not start")
        self.detail = self.read_line()
        self.process.send_signal(signal.SIGSTOP)

    def read_line(self) -> str:
        assert self.process.stdout is not None
        return str(self.process.stdout.readline()).rstrip("\n")

    def measure(self, name: str, case: Case, mode: str = "") -> None:
        """`mode` is one of the prefixes in harness.h. A program that dies is started again."""
        # Short of memory, the system may have killed it between turns.
        if self.process.poll() is not None:
            self.start()
        self.process.send_signal(signal.SIGCONT)
        print(mode + self.prefix + name, file=self.process.stdin, flush=True)
        answer = self.read_line()
        self.process.send_signal(signal.SIGSTOP)
        if not answer:
            self.close()
            self.start()
        if not answer or answer.startswith("refused"):
            case.refusals[self.name] = answer.partition("\t")[2] or DIED
            return
        nanoseconds, checksum, description, inputs = answer.split("\t")
        column = "limit" if self.prefix else self.name
        case.times[column] = min(case.times.get(column, math.inf), float(nanoseconds))
        if not self.prefix:
            case.results[column] = (float(checksum), description)
            case.inputs = inputs

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def disagreements(name: str, case: Case, libtorch: Program) -> list[str]:
    """Where a peer's value differs from Tenon's, libtorch's on float64 inputs decides."""
    ours, our_description = case.results["tenon"]
    # A sum of millions of float32 terms drifts in the peers.
    drifts = re.search("/(sum|mean|norm|cdist)|linalg/", name)
    tolerance = 1e-2 if "f16" in name else 1e-3 if drifts else 1e-5

    def agrees(theirs: float) -> bool:
        # The libraries draw different random numbers.
        return "/random_" in name or math.isclose(ours, theirs, rel_tol=tolerance)

    exact = math.nan
    if not all(agrees(theirs) for theirs, _ in case.results.values()):
        widened = Case()
        libtorch.measure(name, widened, "float64:")
        exact, _ = widened.results.get(libtorch.name, (math.nan, ""))
    return [
        f"{name}: Tenon gives {our_description} {ours}, {peer} {description} {theirs}"
        + ("" if math.isnan(exact) else f", float64 {exact}")
        for peer, (theirs, description) in case.results.items()
        if not (agrees(theirs) or agrees(exact)) or description not in ("", our_description)
    ]


def duration(nanoseconds: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if nanoseconds >= scale:
            return f"{nanoseconds / scale:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def group_title(group: str, threads: int) -> str:
    return f"{group}, {threads} thread{'s' * (threads > 1)}"
