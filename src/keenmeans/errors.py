"""The error that users are meant to see."""


class InputError(ValueError):
    """The table, the model file or the call is at fault. The message names the cause."""
