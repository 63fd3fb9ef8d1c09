"""The `keenmeans` command: arguments and terminal output only."""

from keenmeans.cli.process import main

__all__ = ["main"]
