"""The error that users are meant to see."""


class DriftWarning(UserWarning):
    """The rows that were assigned no longer resemble those that the model was fitted to."""


class InputError(ValueError):
    """The table, the model file or the call is at fault. The message names the cause."""
