"""The report's charts as matplotlib figures, for slides and notebooks."""

import textwrap
from collections.abc import Sequence
from unicodedata import east_asian_width

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from keenmeans.export.palette import colour_of, text_colour_on
from keenmeans.export.plots import Curve, DotMap, HeatRow
from keenmeans.export.summary import Row, Summary
from keenmeans.export.wording import percent
from keenmeans.segments.judging.judge import STABLE
from keenmeans.segments.result import Segmentation

_INK, _WASH = "#1c2430", "#e9edf2"


def charts(result: Segmentation) -> dict[str, Figure]:
    """A chart that has nothing to show, such as stability on six rows, is left out."""
    summary = Summary(result)
    rows = summary.rows
    figures = {"shares": _shares(summary), "heat_map": _heat_map(summary.heat_map, rows)}
    if summary.described:
        figures["described"] = _heat_map(summary.described, rows)
    figures["map"] = _map(summary.dot_map, rows)
    if measured := {row: row.stability for row in rows if row.stability is not None}:
        figures["stability"] = _stability(measured)
    if summary.k_curve:
        figures["k_curve"] = _k_curve(summary.k_curve, summary.k)
    _keep_text_as_text([text for figure in figures.values() for text in figure.findobj(Text)])
    return figures


def _shares(summary: Summary) -> Figure:
    rows, strips = summary.rows, summary.strips
    figure, axes = _figure(9, 0.9 + 0.7 * len(strips) + _legend_height(rows) / 2)
    for y, (_, shares) in enumerate(strips):
        left = 0.0
        for number, share in shares:
            colour = colour_of(number)
            axes.barh(y, share, left=left, color=colour, edgecolor="white")
            if share >= 0.05:
                _label(axes, left + share / 2, y, percent(share), text_colour_on(colour))
            left += share
    axes.set_yticks(range(len(strips)), [f"Share of\n{_wrapped(each, 16)}" for each, _ in strips])
    axes.set(xlim=(0, 1), xticks=[], frame_on=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.set_title(_wrapped(summary.headline.sentence, 70), loc="left", weight="bold")
    figure.legend(handles=_keys(rows), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _heat_map(heat_rows: Sequence[HeatRow], rows: Sequence[Row]) -> Figure:
    numbers = [row.number for row in rows]
    headings = [_name(row, 13) for row in rows]
    lines = max(heading.count("\n") + 1 for heading in headings)
    figure, axes = _figure(4.3 + 1.2 * len(rows), 0.4 + 0.17 * lines + 0.38 * len(heat_rows))
    colours = [[*(shades[number] for number in numbers), "white"] for _, shades in heat_rows]
    axes.imshow([list(map(to_rgb, line)) for line in colours], aspect="auto", interpolation="none")
    for y, (measure, _) in enumerate(heat_rows):
        for x, number in enumerate([*numbers, -1]):
            _label(axes, x, y, measure.text(number), _INK)
    axes.set_xticks(range(len(rows) + 1), [*headings, "All"], size=9)
    labels = [_wrapped(measure.heading, 42) for measure, _ in heat_rows]
    axes.set_yticks(range(len(labels)), labels, size=9)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set_frame_on(False)
    return figure


def _map(dot_map: DotMap, rows: Sequence[Row]) -> Figure:
    columns = 1 if _legend_height(rows) < 6 else 2
    height = max(5.5 if dot_map.axes[1:] else 2.5, _legend_height(rows) / columns + 1)
    figure, axes = _figure(7 + 3.5 * columns, height)
    across, up = dot_map.dots.T
    axes.scatter(across, up, s=20, c=list(map(colour_of, dot_map.segments)), alpha=0.6, lw=0)
    for number, (x, y) in dot_map.centres.items():
        axes.scatter(x, y, s=300, c=colour_of(number), edgecolors="white", zorder=3)
        _label(axes, x, y, str(number), text_colour_on(colour_of(number)))
    axes.set(xlim=(0, 100), ylim=(0, 100), yticks=[])
    for side, axis in zip((axes.xaxis, axes.yaxis), dot_map.axes, strict=False):
        side.set_ticks([place for place, _ in axis.ticks], [label for _, label in axis.ticks])
        side.set_label_text(_wrapped(axis.title, 60) + (" →" if dot_map.is_projected else ""))
    figure.legend(handles=_keys(rows), loc="outside right upper", ncols=columns, frameon=False)
    return figure


def _stability(by_row: dict[Row, float]) -> Figure:
    figure, axes = _figure(8, 1 + 0.45 * len(by_row))
    places, colours = range(len(by_row)), [colour_of(row.number) for row in by_row]
    bars = axes.barh(places, list(by_row.values()), 0.6, color=colours)
    axes.bar_label(bars, list(map(percent, by_row.values())), padding=3)
    axes.axvline(STABLE, color=_INK, linestyle=":")
    axes.set_yticks(places, list(map(_name, by_row)))
    axes.set(xlim=(0, 1.1), xlabel=f"Stability (stable from {percent(STABLE)})")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return figure


def _k_curve(curve: Curve, k: int) -> Figure:
    figure, axes = _figure(6, 3.5)
    ks, scores = [point.k for point in curve.points], [point.score for point in curve.points]
    fills = ["white" if point.is_unstable else _INK for point in curve.points]
    if k in ks:
        axes.axvspan(k - 0.5, k + 0.5, color=_WASH)
    axes.axhline(0, color=_INK, linestyle=":", linewidth=0.8)
    axes.plot(ks, scores, color=_INK)
    axes.scatter(ks, scores, c=fills, edgecolors=_INK, zorder=3)
    hollow = " (hollow: one is not stable)" if "white" in fills else ""
    axes.set(xticks=ks, xlabel="Number of segments" + hollow, ylabel=curve.title)
    return figure


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label(axes: Axes, x: float, y: float, text: str, colour: str) -> None:
    axes.text(x, y, text, color=colour, size=9, ha="center", va="center", in_layout=False)


def _wrapped(text: str, width: int) -> str:
    """Letters of East Asian scripts are twice as wide."""
    wide = sum(east_asian_width(letter) in "WF" for letter in text)
    return textwrap.fill(text, width * len(text) // (len(text) + wide) if wide else width)


def _name(row: Row, width: int = 40) -> str:
    return _wrapped(f"{row.number}: {row.name}", width)


def _legend_height(rows: Sequence[Row]) -> float:
    """In inches, as one column."""
    return sum(0.06 + 0.17 * len(_name(row).splitlines()) for row in rows)


def _keys(rows: Sequence[Row]) -> list[Line2D]:
    return [Line2D([], [], ls="", marker="o", c=colour_of(r.number), label=_name(r)) for r in rows]


def _keep_text_as_text(texts: Sequence[Text]) -> None:
    """Dollar signs are not mathematics. A letter that the usual font lacks comes from another."""
    usual, families = FontProperties(), list(FontProperties().get_family())
    letters = {ord(letter) for text in texts for letter in text.get_text() if letter != "\n"}
    letters -= get_font(findfont(usual)).get_charmap().keys()
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        if not letters:
            break
        is_plain = (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
        if is_plain and (found := letters & get_font(font.fname).get_charmap().keys()):
            families.append(font.name)
            letters -= found
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=families)
