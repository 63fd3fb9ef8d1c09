"""A size chart on standard output."""

from keenmeans.cli.grids import print_in_parts, print_text
from keenmeans.segments.sizes.lookup import lookup_lines
from keenmeans.segments.sizes.result import Group
from keenmeans.segments.words import format_figure


def print_chart(group: Group) -> None:
    segments, total = group.chart.segments, group.sizes.sum()
    *leading, last = columns = [feature.column for feature in group.chart.features]
    names = [segment.name for segment in segments]
    heading = "" if group.chart.group is None else f"{group.chart.group}: "
    print_text(f"\n{heading}{total:,} people in {len(names)} sizes, with averages\n")
    overview = [
        ["Size", *names],
        ["People", *(f"{size:,}" for size in group.sizes)],
        ["Share", *(f"{size / total:.1%}" for size in group.sizes)],
        ["Per 1,000", *map(str, group.per_thousand)],
        *([name, *(format_figure(each.mean[name] or 0) for each in segments)] for name in columns),
    ]
    print_in_parts(overview[0], overview[1:])

    print_text(f"Size by {last}. A range stops just short of its second figure.\n")
    lines = lookup_lines(group)
    labels = [", ".join(leading), *(", ".join(line.conditions) for line in lines)]
    by_size = [[name, *(line.ranges[j] or "-" for line in lines)] for j, name in enumerate(names)]
    print_in_parts(labels, by_size)

    within = " and ".join(f"{size:g} in {name}" for name, size in group.tolerances.items())
    shares = (f"{share:.1%} with {k} sizes" for k, share in group.coverage.items() if share)
    print_text(f"Within {within} of their size's median: {', '.join(shares)}.")
