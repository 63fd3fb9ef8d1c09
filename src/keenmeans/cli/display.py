"""A segmentation on standard output, and on standard error the decisions behind it."""

from keenmeans.cli.grids import Cells, fits, print_grid, print_in_parts, print_text
from keenmeans.cli.terminal import tell, tell_by_reason
from keenmeans.export.wording import counted
from keenmeans.segments.judging.choice import Trial
from keenmeans.segments.judging.verdict import VERDICTS
from keenmeans.segments.result import Segmentation
from keenmeans.segments.words import format_figure

_TRIALS_SHOWN = 4
_MOST_AVERAGES = 40


def tell_decisions(result: Segmentation) -> None:
    for note in result.notes:
        tell(note)
    tell_by_reason("Used", result.decisions.items())
    tell_by_reason("Left out", ((each.column, each.reason) for each in result.model.left_out))


def print_result(result: Segmentation) -> None:
    """The segments with their averages: side by side if that fits, or else one below the other."""
    segments, fit = result.model.segments, result.model.fit
    overview = [
        ["#", *map(str, range(len(segments)))],
        ["Segment", *result.model.names],
        ["Size", *(f"{segment.size:,}" for segment in segments)],
        ["Share", *(f"{segment.size / fit.rows:.1%}" for segment in segments)],
    ]
    if shares := result.value_shares:
        overview.append(["Of value", *(f"{share:.1%}" for share in shares)])
    if any(segment.stability is not None for segment in segments):
        overview.append(["Stability", *(_decimals(segment.stability) for segment in segments)])
    means = [
        [label, *(_figure(segment.mean[label], label) for segment in segments)]
        for label in list(segments[0].mean)[:_MOST_AVERAGES]
    ]
    value = f" and their share of {result.value} (value)" if shares else ""
    split = f"{counted(fit.rows, 'customer')} in {counted(len(segments), 'segment')}"
    print_text(f"\n{split}, with averages{value}\n")
    if fits([*overview, *means]):
        print_grid([*overview, *means], text_columns=[1])
    else:
        print_grid(overview, text_columns=[1])
        labels, *by_segment = map(list, zip(["Segment", *overview[0][1:]], *means, strict=True))
        print_in_parts(labels, by_segment)
    if result.is_k_chosen and len(result.trials) > 1:
        print_text(f"k = {len(segments)} was chosen. Use -k for a runner-up.\n")
        print_grid(_trial_columns(result.trials[:_TRIALS_SHOWN]), text_columns=[])
    print_text(". ".join(VERDICTS[fit.structure]))
    if changes := result.changes:
        print_text("\n".join(["", changes.headline, *changes.sentences, *changes.drift]))


def _trial_columns(trials: list[Trial]) -> list[Cells]:
    return [
        ["k", *(str(trial.k) for trial in trials)],
        ["Silhouette", *(_decimals(trial.silhouette) for trial in trials)],
        ["Calinski-Harabasz", *(_figure(trial.calinski_harabasz) for trial in trials)],
        ["Inertia", *(_figure(trial.inertia) for trial in trials)],
        ["Least stability", *(_decimals(trial.stability) for trial in trials)],
        ["Smallest", *(f"{trial.smallest_share:.0%}" for trial in trials)],
    ]


def _figure(value: float | None, column: str = "") -> str:
    return "-" if value is None else format_figure(value, column=column)


def _decimals(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
