"""Times a seeded sample of every op x dtype x layout x size x call form against libtorch."""

import argparse
import itertools
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager

import sweep_report
from programs import DIED, MARGIN, Case, Program, disagreements
from sweep_report import Point

# How often the slow sizes are drawn, beside the others.
SIZE_WEIGHTS = {"8MB": 0.5, "72MB": 0.12}
ON_REQUEST = "720MB"
# A case is slower only if it is in this many runs.
RUNS = 3
# A call of this many nanoseconds averages out the noise that further rounds would.
LONG_CALL = 20e6


@contextmanager
def both_libraries(args: argparse.Namespace, threads: int) -> Iterator[tuple[Program, Program]]:
    with (
        closing(Program(args, "tenon", threads)) as tenon,
        closing(Program(args, "libtorch", threads)) as libtorch,
    ):
        yield tenon, libtorch


class Sweep:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.wrong: list[str] = []
        # By the libraries that refused.
        self.refused: dict[tuple[str, ...], dict[Point, str]] = defaultdict(dict)

    def matching_points(self, tenon: Program) -> list[Point]:
        listing = Case()
        tenon.measure("sweep/axes", listing, "check:")
        ops, dtypes, layouts, sizes = map(str.split, listing.results["tenon"][1].split(";"))
        if ON_REQUEST not in self.args.filter:
            sizes.remove(ON_REQUEST)
        points = (
            Point(op, *rest)
            for op, *forms in (entry.split(",") for entry in ops)
            for rest in itertools.product(dtypes, layouts, sizes, forms)
        )
        pattern = re.compile(self.args.filter)
        return [point for point in points if pattern.search(point.name)]

    def check(self, point: Point, case: Case, libtorch: Program) -> bool:
        """Records any fault or refusal, and returns whether both libraries gave a result."""
        if case.refusals.get("tenon") == DIED:
            self.wrong.append(f"{point.name}: Tenon died")
        if case.refusals:
            self.refused[tuple(case.refusals)][point] = next(iter(case.refusals.values()))
            return False
        self.wrong += disagreements(point.name, case, libtorch)
        return True

    def accepted_points(self) -> list[Point]:
        """Tries each op, dtype and form on a tiny input, so that refusals do not thin the sample."""
        with both_libraries(self.args, 1) as (tenon, libtorch):
            kinds: dict[tuple[str, str, str], list[Point]] = defaultdict(list)
            for point in self.matching_points(tenon):
                kinds[point.op, point.dtype, point.form].append(point)
            accepted = []
            for (op, dtype, form), points in kinds.items():
                probe, case = Point(op, dtype, "dense", "tiny", form), Case()
                for program in (tenon, libtorch):
                    program.measure(probe.name, case, "check:")
                if self.check(probe, case, libtorch):
                    accepted += points
        return accepted

    def sample(self, points: list[Point]) -> list[Point]:
        """The ops take turns, each preferring coordinates that no case has had yet."""
        generator = random.Random(self.args.seed)
        by_op: dict[str, list[Point]] = defaultdict(list)
        for point in points:
            by_op[point.op].append(point)
        decks = list(by_op.values())
        generator.shuffle(decks)
        for deck in decks:
            deck.sort(key=lambda p: generator.expovariate(SIZE_WEIGHTS.get(p.size, 1)))
        chosen: list[Point] = []
        seen: set[str] = set()
        turns = itertools.cycle(decks)
        while len(chosen) < min(self.args.sweep, len(points)):
            if deck := next(turns):
                point = max(deck[:100], key=lambda p: len(set(p) - seen))
                deck.remove(point)
                seen.update(point)
                chosen.append(point)
        return chosen

    def run_once(self, point: Point, programs: tuple[Program, Program]) -> Case:
        case = Case()
        for _ in range(self.args.rounds):
            for program in programs:
                program.measure(point.name, case)
            if case.refusals or max(case.times.values()) > LONG_CALL:
                break
        return case

    def time(self, points: list[Point], threads: int) -> dict[Point, Case]:
        """An apparent loser runs again later, on fresh inputs, and keeps its best ratio."""
        cases = {}
        with both_libraries(self.args, threads) as programs:
            print(f"{programs[0].detail}. Timing {len(points)} cases on {threads}.", flush=True)
            for point in points:
                case = self.run_once(point, programs)
                if self.check(point, case, programs[1]):
                    cases[point] = case
            for _ in range(RUNS - 1):
                for point in sweep_report.slower(cases):
                    # Displaces the inputs, in case this is the only loser.
                    for program in programs:
                        program.measure("sweep/axes", Case(), "check:")
                    again = self.run_once(point, programs)
                    if not again.refusals:
                        cases[point] = max(cases[point], again, key=sweep_report.ratio)
        return cases

    def hurt_by_threads(
        self, alone: dict[Point, Case], shared: dict[Point, Case], threads: int
    ) -> dict[Point, Case]:
        """Times the suspects again, in turns. One thread stands in the place of the peer."""
        suspects = [
            point
            for point, case in shared.items()
            if point in alone and case.times["tenon"] > MARGIN * alone[point].times["tenon"]
        ]
        cases: dict[Point, Case] = {}
        with (
            closing(Program(self.args, "tenon", threads)) as many,
            closing(Program(self.args, "tenon", 1)) as one,
        ):
            one.name = sweep_report.PEER
            for _ in range(RUNS):
                for point in suspects:
                    again = self.run_once(point, (many, one))
                    if not again.refusals:
                        cases[point] = max(cases.get(point, again), again, key=sweep_report.ratio)
                suspects = sweep_report.slower(cases)
        return {point: cases[point] for point in suspects}


def run(args: argparse.Namespace) -> list[str]:
    """Prints the report, and returns the results that differ."""
    sweep = Sweep(args)
    points = sweep.sample(sweep.accepted_points())
    if not points and not sweep.refused:
        sys.exit("No case matches. Names are sweep/OP/DTYPE/LAYOUT/SIZE/FORM.")
    timed = {}
    for threads in args.threads:
        timed[threads] = sweep.time(points, threads)
        sweep_report.print_run(timed[threads], threads, args.seed)
    for threads, cases in timed.items():
        if threads > 1 and 1 in timed:
            hurt = sweep.hurt_by_threads(timed[1], cases, threads)
            print(f"\nSlower on {threads} threads than on 1: {len(hurt)} cases")
            sweep_report.print_worst(hurt, len(hurt))
    sweep_report.print_refusals(sweep.refused)
    return list(dict.fromkeys(sweep.wrong))
