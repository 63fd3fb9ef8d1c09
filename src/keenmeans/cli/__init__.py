"""The `keenmeans` command: arguments and terminal output only."""

from keenmeans.cli.run import main

__all__ = ["main"]
