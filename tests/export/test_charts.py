"""The report's charts as matplotlib figures."""

import io
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.font_manager import fontManager

import keenmeans
from keenmeans.export.palette import colour_of

EXAMPLES = Path(__file__).parents[2] / "examples"


def drawn(figure):
    """As SVG, with its text as text. A missing letter or a collapsed layout is an error."""
    with warnings.catch_warnings(action="error"), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    return file.getvalue()


def test_the_figures_hold_the_result_s_numbers_and_colours():
    result = keenmeans.segment(EXAMPLES / "customers.csv", 4)
    before = dict.copy(matplotlib.rcParams)
    axes = {name: figure.axes[0] for name, figure in result.charts().items()}
    assert dict.copy(matplotlib.rcParams) == before
    segments, colours = result.segments, [colour_of(number) for number in range(4)]
    for name, column in [("shares", "share"), ("stability", "stability")]:
        bars = axes[name].patches
        assert [bar.get_width() for bar in bars] == pytest.approx(segments[column].to_list())
        assert [to_hex(bar.get_facecolor()) for bar in bars] == colours
    dots = list(map(to_hex, axes["map"].collections[0].get_facecolors()))
    assert [dots.count(colour) for colour in colours] == segments["size"].to_list()
    orders = [float(text.get_text()) for text in axes["heat_map"].texts[:4]]
    assert orders == segments["median_orders"].to_list()
    assert axes["k_curve"].lines[-1].get_ydata().tolist() == [t.silhouette for t in result.trials]


def test_a_chart_with_nothing_to_show_is_left_out():
    charts = keenmeans.segment(EXAMPLES / "six_customers.csv", 2).charts()
    assert list(charts) == ["shares", "heat_map", "map", "k_curve"]


def test_dollar_signs_are_not_mathematics():
    group = np.arange(60) % 2
    table = {"$5 to $10": group + np.linspace(0, 0.1, 60), r"$\nosuch$": np.linspace(0, 1, 60)}
    charts = keenmeans.segment(table, 2).charts()
    for name in ("shares", "heat_map", "map", "stability"):
        assert "$5 to $10" in drawn(charts[name])


def test_long_names_in_other_scripts_find_a_font_and_room():
    if not any("CJK" in font.name for font in fontManager.ttflist):
        pytest.skip("There is no font for Japanese.")
    rng = np.random.default_rng(0)
    table = {"年間購入金額" * 9: rng.random(90), "Частота покупок " * 9: rng.random(90)}
    charts = keenmeans.segment(table, 3).charts()
    for name in ("shares", "heat_map", "map", "stability"):
        assert "年間購入" in drawn(charts[name])


def test_the_report_imports_no_matplotlib_and_the_charts_no_pyplot():
    code = (
        "import sys, keenmeans.export.report; assert 'matplotlib' not in sys.modules;"
        "import keenmeans.export.charts; assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
