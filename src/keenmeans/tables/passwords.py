"""Keeping database passwords out of messages. Light, because `--help` imports it."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import PurePath

SECRET_NAME = r"pass(?:word|wd|phrase|code)|pwd|secret|token|credentials|private_key|api_?key"
# A URL; one that is mistyped, or has been through `Path`; and a driver's own connection string.
_CREDENTIALS = re.compile(rf"(?is)\w://|\w:[^\\/].*@|\w\w:/.*:|(?<![\\/])(?:{SECRET_NAME})\s*=")


def may_hold_a_password(text: str) -> bool:
    return bool(_CREDENTIALS.search(text))


def is_address(text: str) -> bool:
    """Whether what stands for a file is, or was meant as, the address of a database."""
    # A file may have any name. `Path.exists` would raise on one that is too long.
    return may_hold_a_password(text) and not os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def without_addresses(message: str, arguments: Sequence[str]) -> str:
    """The message without any address on the command line, wherever that was put by mistake."""
    words = shlex.split(arguments) if isinstance(arguments, str) else arguments
    for word in filter(is_address, words):
        value = word.partition("=")[2] if word.startswith("-") else word
        for spelling in (repr(value)[1:-1], value, str(PurePath(value))):
            if may_hold_a_password(spelling):
                message = message.replace(spelling, "<address>")
    return message


def without_secrets(message: str, secrets: Iterable[str]) -> str:
    """Whole words only, or a password such as `a` would be plain from the gaps."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = re.sub(rf"(?:(?<!\w)|(?<=%3D)){re.escape(secret)}(?!\w)", "***", message)
    return message
