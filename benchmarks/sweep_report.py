"""Prints what a sweep measured, so that the worst kind of case stands out."""

from collections import defaultdict
from statistics import geometric_mean
from typing import NamedTuple

from programs import MARGIN, Case, duration, group_title

PEER = "libtorch"


class Point(NamedTuple):
    """The coordinates of a case."""

    op: str
    dtype: str
    layout: str
    size: str
    form: str

    @property
    def name(self) -> str:
        return "sweep/" + "/".join(self)


def ratio(case: Case) -> float:
    return case.speedup(PEER)


def slower(cases: dict[Point, Case]) -> list[Point]:
    return [point for point, case in cases.items() if ratio(case) * MARGIN < 1]


def print_worst(cases: dict[Point, Case], count: int) -> None:
    for point, case in sorted(cases.items(), key=lambda item: ratio(item[1]))[:count]:
        time = duration(case.times["tenon"])
        print(f"{ratio(case):6.2f}x {time:>9}  {point.name:62} {case.inputs}".rstrip())


def print_axis(cases: dict[Point, Case], axis: str) -> None:
    kinds: dict[str, dict[Point, Case]] = defaultdict(dict)
    for point, case in cases.items():
        # An op counts as one, whichever dims it works along.
        kinds[getattr(point, axis).partition(".")[0]][point] = case
    rows = []
    for value, kind in kinds.items():
        ratios = [ratio(case) for case in kind.values()]
        rows.append((len(slower(kind)), geometric_mean(ratios), min(ratios), len(kind), value))
    print(f"\n{'By ' + axis:30}{'mean':>8}{'worst':>8}{'slower':>8}{'cases':>8}")
    for losers, mean, worst, count, value in sorted(rows, key=lambda r: (-r[0] / r[3], r[1])):
        print(f"{value:30}{mean:7.2f}x{worst:7.2f}x{losers:8}{count:8}")


def print_run(cases: dict[Point, Case], threads: int, seed: int) -> None:
    if not cases:
        return
    losers = len(slower(cases))
    mean = geometric_mean(map(ratio, cases.values()))
    title = group_title(f"Sweep, seed {seed}", threads)
    print(f"\n{title}: {len(cases)} cases, mean {mean:.2f}x, {losers} slower")
    print("libtorch's time over Tenon's, Tenon's time, the case, and its sizes by strides:")
    print_worst(cases, max(losers, 20))
    for axis in Point._fields:
        print_axis(cases, axis)
    print(flush=True)


def print_refusals(refused: dict[tuple[str, ...], dict[Point, str]]) -> None:
    only_ours = refused.get(("tenon",), {})
    print(
        f"\nSkipped: {len(refused.get(('tenon', PEER), {}))} cases that both refuse,"
        f" {len(refused.get((PEER,), {}))} that only libtorch does,"
        f" and {len(only_ours)} that only Tenon does:"
    )
    by_op: dict[str, list[Point]] = defaultdict(list)
    for point in only_ours:
        by_op[point.op.partition(".")[0]].append(point)
    by_dtypes: dict[str, list[str]] = defaultdict(list)
    for op, points in by_op.items():
        by_dtypes[" ".join(dict.fromkeys(point.dtype for point in points))].append(op)
    for dtypes, ops in by_dtypes.items():
        example = by_op[ops[0]][0]
        print(f"{dtypes}: {' '.join(ops)}\n    such as {example.name}: {only_ours[example]}")
