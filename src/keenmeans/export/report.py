"""The report, as one HTML file and as a notebook's output.

The page draws its charts in HTML and SVG, without matplotlib: the browser then wraps long names,
keeps text legible on a phone, and finds a font for any script.
"""

from keenmeans.export import page
from keenmeans.export.plots import SHADES
from keenmeans.export.summary import Summary
from keenmeans.segments.census import CLOSE_CALL
from keenmeans.segments.judging.judge import SAMPLE, STABLE
from keenmeans.segments.profiles import SAMPLED_MEMBERS
from keenmeans.segments.result import Segmentation


def report(result: Segmentation) -> str:
    return _render("report.html", Summary(result))


def notebook_view(result: Segmentation) -> str:
    """Page one, styled inline so that it cannot restyle the notebook."""
    return _render("report_notebook.html", Summary(result))


def _render(template: str, summary: Summary) -> str:
    return page.render(
        template,
        title="Customer segments" + (f": {summary.file}" if summary.file else ""),
        summary=summary,
        CLOSE_CALL=CLOSE_CALL,
        SAMPLE=SAMPLE,
        SAMPLED_MEMBERS=SAMPLED_MEMBERS,
        SHADES=SHADES,
        STABLE=STABLE,
    )
