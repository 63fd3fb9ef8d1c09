"""Output files that appear together and whole, or not at all."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from keenmeans.errors import InputError
from keenmeans.tables.paths import user_path

_PART = re.compile(r"part-\d+\.(?:csv|parquet)")


def part_path(folder: Path, number: int) -> Path:
    """Where several machines write one table, it is a folder of such files."""
    return folder / f"part-{number:05}{folder.suffix}"


@dataclass(frozen=True)
class Destination:
    """The files of one result, in one folder.

    `names` lists every file that such a result can have. Those that a new result lacks are
    removed with the rest of the old one, so that the folder never mixes two results.
    """

    folder: Path
    names: Sequence[str]
    overwrite: bool
    inputs: Sequence[Path] = ()

    def check(self) -> None:
        """Raise if writing would be refused. It is quick, so call it before the work."""
        try:
            nearest = next(path for path in self._lineage() if os.path.lexists(path))
            if not nearest.is_dir():
                raise InputError(f"Cannot write into {self.folder}: {nearest} is not a folder.")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise InputError(f"Cannot write into {self.folder}: permission denied.")
            self._check_not_among_inputs()
            self._check_existing([path for path in self._targets() if path.exists()])
        except OSError as error:
            raise InputError(f"Cannot write into {self.folder}: {error.strerror}.") from error

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Give a scratch folder to write in, and move its files into place if all goes well."""
        self.check()
        try:
            with ExitStack() as cleanup:
                for folder in reversed([path for path in self._lineage() if not path.exists()]):
                    cleanup.callback(_remove_if_empty, folder)
                self.folder.mkdir(parents=True, exist_ok=True)
                # Inside the folder, because a rename is atomic only within one file system.
                scratch = TemporaryDirectory(prefix=".keenmeans-", dir=self.folder)
                new, old = (Path(cleanup.enter_context(scratch)) / part for part in ("new", "old"))
                new.mkdir()
                old.mkdir()
                yield new
                for path in filter(Path.is_file, new.rglob("*")):
                    _flush(path)
                self.check()  # Another run may have finished in the meantime.
                self._swap(new, old)
        except OSError as error:
            cause = error.strerror or error
            raise OSError(
                f"Cannot write into {self.folder}: {cause}. Nothing was changed."
            ) from error

    def _lineage(self) -> list[Path]:
        folder = self.folder.absolute()
        return [folder, *folder.parents]

    def _targets(self) -> list[Path]:
        return [self.folder / name for name in self.names]

    def _inputs(self) -> list[Path]:
        return [source for source in map(user_path, self.inputs) if os.path.exists(source)]  # noqa: PTH110

    def _check_not_among_inputs(self) -> None:
        """A file that is written among a table's parts would be read as one of them next time."""
        folder = self.folder.resolve()
        for source in filter(Path.is_dir, map(Path.resolve, self._inputs())):
            if folder.is_relative_to(source) and all(
                "=" in name for name in folder.relative_to(source).parts
            ):
                raise InputError(f"{self.folder} holds the input's parts. Write elsewhere.")

    def _check_existing(self, existing: list[Path]) -> None:
        inputs = self._inputs()
        for path in existing:
            if any(path.samefile(each) or path.samefile(each.parent) for each in inputs):
                raise InputError(f"{path} is an input, and is never overwritten. Write elsewhere.")
            if not (path.is_file() or _is_folder_of_parts(path)):
                raise InputError(f"{path} is not an ordinary file, so it cannot be replaced.")
        if existing and not self.overwrite:
            raise InputError(
                f"{existing[0]} already exists. Replace it with --overwrite, "
                "or write elsewhere with --out."
            )

    def _swap(self, new: Path, old: Path) -> None:
        """Move the old files out and the new ones in, and undo it all if that is cut short."""
        arriving = [path.name for path in new.iterdir()]
        try:
            for target in filter(Path.exists, self._targets()):
                # A file that was made private stays private.
                if target.name in arriving and target.is_dir() == (new / target.name).is_dir():
                    shutil.copymode(target, new / target.name)
                target.replace(old / target.name)
            for name in arriving:
                (new / name).replace(self.folder / name)
        except BaseException:
            for name in arriving:
                if not (new / name).exists():
                    (self.folder / name).replace(new / name)
            for path in list(old.iterdir()):
                path.replace(self.folder / path.name)
            raise


def file_destination(path: Path, overwrite: bool, inputs: Sequence[Path]) -> Destination:
    """One output file. A link is followed, so that the file behind it is what gets written."""
    target = user_path(path)
    if target.is_symlink() and (target.is_file() or not target.exists()):
        target = Path(os.path.realpath(target))
    return Destination(target.parent, [target.name], overwrite, inputs)


def _is_folder_of_parts(path: Path) -> bool:
    names = [each.name for each in path.iterdir()] if path.is_dir() else []
    return bool(names) and all(map(_PART.fullmatch, names))


def _flush(path: Path) -> None:
    """Some file systems report a full disk only now; and a power cut must not leave a stump."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
