"""Compiled templates, kept where Python keeps compiled modules."""

from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class TemplateCache(FileSystemBytecodeCache):
    """Compiling the report takes ten times as long as filling it. A cache fault is a miss."""

    def __init__(self, module_file: str) -> None:
        # Jinja checks each template's text, but not the settings that the module compiles it with.
        pattern = f"template.{Path(module_file).stat().st_mtime_ns}.%s"
        super().__init__(str(Path(cache_from_source(module_file)).parent), pattern)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # Reading a damaged pickle can raise anything.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
