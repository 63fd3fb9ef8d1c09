"""`keenmeans rename`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from keenmeans.cli.terminal import tell


def rename(
    model: Path, segment: str, name: Annotated[str, Parameter(allow_leading_hyphen=True)], /
) -> None:
    """Give a segment your own name, for every later assign, sql and refit.

    Args:
        model: A model.json, or the folder that holds it. It is changed in place.
        segment: The segment's number, or its present name.
        name: Its new name.
    """
    from keenmeans.segments.loading import load, model_file

    before = load(model)
    after = before.rename(segment, name)
    after.save(model_file(model), overwrite=True)
    for number, (old, new) in enumerate(zip(before.names, after.names, strict=True)):
        if old != new:
            tell(f"Segment {number}, {old!r}, is now {new!r}. Earlier outputs keep the old name.")
