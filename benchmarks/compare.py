"""Runs the benchmark programs alternately, and prints Tenon beside its peers."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import geometric_mean

import chart
import sweep
from programs import MARGIN, Case, Program, disagreements, duration, group_title

SIZES = ("tiny", "10k", "600k", "16M")
FAMILIES = ("elementwise", "shape", "reduce", "index", "order", "create", "complex")
PRODUCTS = ("products", "small_products", "tensordot", "einsum", "linalg")
NETWORKS = ("network-tiny", "network-large", "models")
GROUPS = (
    *SIZES,
    *PRODUCTS,
    *NETWORKS,
    *(f"{family}-{size}" for family in FAMILIES for size in SIZES),
)
PEERS = ("libtorch", "tuned", "eigen", "openblas")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--groups", nargs="+", choices=(*GROUPS, *FAMILIES, "network", "startup"))
    parser.add_argument("--filter", default="", help="a regular expression for case names")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seed", type=int, default=1, help="draws the shapes")
    parser.add_argument("--rounds", type=int, help="each case keeps its best (5; in a sweep, 2)")
    parser.add_argument(
        "--seconds", type=float, help="the least time per round (0.02; in a sweep, 0.002)"
    )
    parser.add_argument(
        "--sweep",
        type=int,
        nargs="?",
        const=2000,
        metavar="N",
        help="time N (2000) of the cases sweep/OP/DTYPE/LAYOUT/SIZE/FORM, in place of the groups;"
        f" the size {sweep.ON_REQUEST} runs only if --filter names it",
    )
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="FILE.svg",
        help="draw the headline groups, on the first thread count; unless --groups says otherwise, only they run",
    )
    args = parser.parse_args()
    if args.sweep is not None and (args.sweep < 1 or args.groups or args.chart):
        parser.error("--sweep takes a positive count, and neither --groups nor --chart")
    args.rounds = args.rounds or (2 if args.sweep else 5)
    args.seconds = args.seconds or (0.002 if args.sweep else 0.02)
    return args


def run_group(
    args: argparse.Namespace, group: str, threads: int, details: set[str], wrong: list[str]
) -> dict[str, Case]:
    """Prints each case as it is measured. The programs take turns within it, to share any noise."""
    allocates_much = group.endswith(("16M", "large", "models"))
    columns = ["libtorch", *["tuned"] * allocates_much, *["eigen"] * (group not in NETWORKS)]
    columns += ["openblas"] * (group == "products") + ["limit"] * (not group.endswith("tiny"))
    with ExitStack() as stack:
        programs = [
            stack.enter_context(closing(Program(args, name, threads)))
            for name in ("tenon", *columns, "streamed-limit")
        ]
        details.update(program.detail for program in programs if program.detail)
        cases = {
            name: Case()
            for name in programs[0].cases
            if name.startswith(group) and re.search(args.filter, name)
        }
        if cases:
            print_heading(f"{group_title(group, threads)}: {len(cases)} cases", columns)
        for name, case in cases.items():
            for program in programs * args.rounds:
                if program.prefix + name in program.cases:
                    program.measure(name, case)
            if case.refusals:
                sys.exit(f"{name} failed: {case.refusals}")
            print_case(name, case, columns)
            wrong += disagreements(name, case, libtorch=programs[1])
    return cases


def print_heading(title: str, columns: list[str]) -> None:
    print(f"\n{title:46}{'Tenon':>10}" + "".join(f"{column:>10}" for column in columns))


def print_case(name: str, case: Case, columns: list[str]) -> None:
    ratios = (f"{case.speedup(c):.2f}x" if c in case.times else "" for c in columns)
    cells = "".join(f"{ratio:>10}" for ratio in ratios)
    print(f"{name:46}{duration(case.times['tenon']):>10}{cells}", flush=True)


def summary(title: str, cases: dict[str, Case]) -> list[str]:
    lines = []
    for peer in PEERS:
        ratios = {name: case.speedup(peer) for name, case in cases.items() if peer in case.times}
        if not ratios:
            continue
        rest = [ratio for name, ratio in ratios.items() if not cases[name].at_limit()]
        worst = min(ratios, key=ratios.__getitem__)
        slower = sum(ratio * MARGIN < 1 for ratio in ratios.values())
        lines.append(
            f"{title:32}{peer:10}{geometric_mean(ratios.values()):7.2f}x ({len(ratios):3})"
            + (f"{geometric_mean(rest):8.2f}x ({len(rest):3})" if rest else " " * 15)
            + f"{slower:8}  {ratios[worst]:.2f}x {worst.partition('/')[2]}"
        )
    return lines


def best_time(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter_ns()
        subprocess.run(command, check=True)
        times.append(time.perf_counter_ns() - start)
    return min(times)


def time_small_program(args: argparse.Namespace) -> dict[str, Case]:
    commands = json.loads((args.programs.parent / "compile_commands.json").read_text())
    compiling, starting = Case(), Case()
    for library in ("tenon", "libtorch"):
        command = next(c["command"] for c in commands if f"small_{library}.dir" in c["command"])
        discarding = shlex.split(re.sub(r" -o \S+", f" -o {os.devnull}", command))
        compiling.times[library] = best_time(discarding, 3)
        starting.times[library] = best_time([args.programs / f"small_{library}"], 20)
    return {"startup/compile": compiling, "startup/run": starting}


def run_groups(args: argparse.Namespace) -> list[str]:
    """Prints the report, and returns the results that differ."""
    everything = (*GROUPS, *([] if args.filter else ["startup"]))
    chosen = args.groups or (chart.HEADLINES if args.chart else everything)
    groups = [group for group in GROUPS if group in chosen or group.partition("-")[0] in chosen]
    runs = [(group, threads) for threads in args.threads for group in groups]
    print("Each ratio is the other's time over Tenon's. A limit of 1.00x is the hardware's speed.")
    lines: list[str] = []
    wrong: list[str] = []
    details: set[str] = set()
    together: dict[str, dict[str, Case]] = {}
    charted: dict[str, dict[str, Case]] = {}
    for group, threads in runs:
        cases = run_group(args, group, threads, details, wrong)
        charted.setdefault(group, cases)
        lines += summary(group_title(group, threads), cases)
        family, _, size = group.partition("-")
        if family in FAMILIES and family != "complex":
            for label in (size, *["larger"] * (size != "tiny")):
                together.setdefault(group_title(f"families-{label}", threads), {}).update(cases)
    for title, cases in together.items():
        lines += summary(title, cases)
    if "startup" in chosen:
        print_heading("a small program", ["libtorch"])
        for name, case in time_small_program(args).items():
            print_case(name, case, ["libtorch"])
    print(f"\nGeometric means, seed {args.seed}. {'. '.join(sorted(details))}")
    print(f"{'':32}{'against':10}{'all cases':>14}{'not at limit':>15}{'slower':>8}  worst")
    print("\n".join(lines))
    if args.chart:
        args.chart.write_text(chart.draw(charted, args.threads[0]))
    return wrong


def main() -> None:
    args = parse_arguments()
    wrong = sweep.run(args) if args.sweep else run_groups(args)
    if wrong:
        sys.exit("\nThe results differ:\n" + "\n".join(wrong))


if __name__ == "__main__":
    main()
