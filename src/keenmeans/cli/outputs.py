"""`--out`: checked before the work, which may be long, and reported after it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from keenmeans.cli.terminal import tell
from keenmeans.errors import InputError

if TYPE_CHECKING:
    from keenmeans.tables.destination import Destination

# A program that opens one of these would fail on the CSV inside it.
OTHER_FORMATS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".gz", ".zip"}


def check_folder(out: Path, table: str, overwrite: bool) -> None:
    from keenmeans.segments.base_result import result_destination

    result_destination(out, Path(table), overwrite).check()
    if out.suffix.lower() in {".csv", ".html", *OTHER_FORMATS} and not out.is_dir():
        raise InputError(f"--out is a folder for four files, such as {out.stem}, and not {out}.")


def checked_file(out: Path | None, overwrite: bool, inputs: Sequence[Path]) -> "Destination | None":
    from keenmeans.tables.destination import file_destination

    if out is None:
        return None
    destination = file_destination(out, overwrite, inputs)
    destination.check()
    return destination


def tell_saved(*paths: Path) -> None:
    tell(f"Saved {', '.join(map(str, paths))}")
