"""Draws Tenon's speed-up over its peers, for the headline groups, as SVG."""

import math
from statistics import geometric_mean

from programs import Case, group_title

HEADLINES = {
    "tiny": "Core ops, up to 64 elements",
    "10k": "Core ops, 10 k elements",
    "600k": "Core ops, 600 k elements",
    "16M": "Core ops, 18 M elements",
    "products": "Matrix products",
    "tensordot": "tensordot",
    "models": "Whole models",
}
NEXT_PEERS = {"eigen": "Eigen", "openblas": "OpenBLAS"}
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 210, 130, 48, 44, 16


def bars_of(cases: dict[str, Case]) -> list[tuple[str, float]]:
    """The mean against libtorch, then against the closest other peer, each on the cases it has."""
    means = {
        label: geometric_mean(ratios)
        for peer, label in ({"libtorch": "libtorch"} | NEXT_PEERS).items()
        if (ratios := [case.speedup(peer) for case in cases.values() if peer in case.times])
    }
    first, *others = means.items()
    return [first, *sorted(others, key=lambda bar: bar[1])[:1]]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def draw(groups: dict[str, dict[str, Case]], threads: int) -> str:
    """The scale is logarithmic and bars start at 1x, so that a loss points left."""
    rows = {label: bars_of(groups[name]) for name, label in HEADLINES.items() if groups.get(name)}
    octaves = [0, *(math.log2(ratio) for bars in rows.values() for _, ratio in bars)]
    low, high = math.floor(min(octaves)), max(1, math.ceil(max(octaves)))
    bottom = TOP + ROW * len(rows)

    def place(ratio: float) -> float:
        return LEFT + (math.log2(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    title = group_title("The peer's time over Tenon's: geometric means", threads)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}"',
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 24, title, "middle"),
    ]
    for tick in (2.0**octave for octave in range(low, high + 1)):
        shade = "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick):.0f} {TOP - 6}V{bottom}" stroke="{shade}"/>')
        parts.append(text(place(tick), bottom + 18, f"{tick:g}x", "middle"))
    for row, (label, bars) in enumerate(rows.items()):
        parts.append(text(LEFT - 12, TOP + ROW * row + BAR * len(bars) / 2 + 4, label, "end"))
        for index, (peer, ratio) in enumerate(bars):
            y = TOP + ROW * row + BAR * index
            start, end = sorted((place(1), place(ratio)))
            parts.append(
                f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="{BAR - 2}"'
                f' fill="{("#2166ac", "#e08214")[index]}"/>'
            )
            parts.append(text(end + 6, y + 12, f"{ratio:.{1 if ratio >= 1 else 2}f}x {peer}"))
    return "\n".join([*parts, "</svg>\n"])
