"""What to tell someone whose command line could not be parsed."""

from cyclopts import CycloptsError, MissingArgumentError, UnusedCliTokensError


def explained(error: CycloptsError) -> str:
    command = " ".join(["keenmeans", *(error.command_chain or ())])
    cause = str(error)
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        cause = (
            f"{error.unused_tokens[0]!r} was not expected. Put quotes around a name that has "
            "spaces, and write a list without them, like A,B."
        )
    elif isinstance(error, MissingArgumentError) and error.argument:
        cause = (
            f"{error.argument.name} needs a value."
            if error.keyword
            else (f"{error.argument.name} is missing.")
        )
    return f"{cause} See {command} --help."
