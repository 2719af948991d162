"""Draws speed-ups as an SVG dot plot: a row for each loop, on a logarithmic axis."""

import math
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

LABELS_WIDTH, PANEL_WIDTH, GAP, TOP, ROW_HEIGHT = 200, 300, 36, 84, 17
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#e69f00", "#009e73", "#0072b2", "#cc79a7"]


class Dot(NamedTuple):
    group: str
    row: str
    panel: str
    series: str
    speedup: float
    changed: bool


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def circle(x: float, y: float, colour: str, filled: bool) -> str:
    paint = f'stroke="{colour}" fill="{colour if filled else "white"}"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.8" {paint}/>'


def draw(title: str, dots: list[Dot]) -> str:
    panels, series = distinct(dot.panel for dot in dots), distinct(dot.series for dot in dots)
    groups = distinct(dot.group for dot in dots)
    rows = [
        label
        for group in groups
        for label in (group, *distinct(dot.row for dot in dots if dot.group == group))
    ]
    octaves = [math.log2(dot.speedup) for dot in dots]
    low, high = min(0, *octaves) - 0.15, max(1, *octaves) + 0.15
    width, bottom = LABELS_WIDTH + len(panels) * (PANEL_WIDTH + GAP), TOP + len(rows) * ROW_HEIGHT

    def x(panel: str, octave: float) -> float:
        left = LABELS_WIDTH + panels.index(panel) * (PANEL_WIDTH + GAP)
        return left + PANEL_WIDTH * (octave - low) / (high - low)

    def y(row: str) -> float:
        return TOP + (rows.index(row) + 0.5) * ROW_HEIGHT

    def shapes() -> Iterator[str]:
        yield '<rect width="100%" height="100%" fill="white"/>'
        yield text(12, 20, title, weight="bold")
        legend = [(name, COLOURS[index], True) for index, name in enumerate(series)]
        for index, (name, colour, filled) in enumerate([*legend, ("same code", "#666", False)]):
            left = width - 100 - 80 * (len(series) - index)
            yield circle(left, 20, colour, filled) + text(left + 9, 20, name)
        for group in groups:
            yield text(12, y(group), group.capitalize(), weight="bold")
        for row in distinct(dot.row for dot in dots):
            yield text(24, y(row), row)
            for panel in panels:
                yield line(x(panel, low), y(row), x(panel, high), y(row), "#eee")
        for panel in panels:
            yield text(x(panel, (low + high) / 2), TOP - 32, panel, "middle", "bold")
            for octave in range(math.ceil(low), math.floor(high) + 1):
                at = x(panel, octave)
                yield line(at, TOP, at, bottom, "#ccc" if octave else "#333")
                for end in (TOP - 10, bottom + 12):
                    yield text(at, end, f"{2**octave:g}×", "middle")
        for dot, position in zip(dots, octaves, strict=True):
            # Series stand a little apart, so that equal values do not hide each other.
            index = series.index(dot.series)
            nudge = 3.5 * (index - (len(series) - 1) / 2)
            yield circle(x(dot.panel, position), y(dot.row) + nudge, COLOURS[index], dot.changed)

    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        f'viewBox="0 0 {width} {bottom + 30}" font-family="sans-serif" font-size="12" fill="#222">\n'
        f"<title>{escape(title)}</title>\n" + "\n".join(shapes()) + "\n</svg>\n"
    )
