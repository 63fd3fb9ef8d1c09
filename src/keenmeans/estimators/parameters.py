"""What each parameter may be. They are checked once, at the start of a fit, and then trusted."""

import math
import re
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

# The built-in types come first, because the abstract ones are slow to test for.
_INTEGERS, _NUMBERS = (int, Integral), (float, int, Real)


class InvalidParameterError(ValueError, TypeError):
    """Both kinds at once, as in scikit-learn, so that callers' handlers keep working."""


class Rule(NamedTuple):
    description: str
    allows: Callable[[Any], object]

    def __or__(self, other: "Rule") -> "Rule":
        either = f"{self.description} or {other.description}"
        return Rule(either, lambda value: self.allows(value) or other.allows(value))


def _int_from(least: int) -> Rule:
    return Rule(
        f"an int of at least {least}", lambda v: isinstance(v, _INTEGERS) and int(v) >= least
    )


def _one_of(*options: str) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda v: isinstance(v, str) and v in options)


_NONE = Rule("None", lambda v: v is None)
_BOOL = Rule("a bool", lambda v: isinstance(v, bool | np.bool_))
_SHARE = Rule(
    "a number of at least 0", lambda v: isinstance(v, _NUMBERS) and 0 <= float(v) < math.inf
)
_ARRAY = Rule("an array", lambda v: hasattr(v, "__len__") and not isinstance(v, str))
_SEED = Rule("a RandomState", lambda v: isinstance(v, np.random.RandomState))
_CUDA = Rule("'cuda' or 'cuda:N'", lambda v: isinstance(v, str) and re.fullmatch(r"cuda(:\d+)?", v))

_RULES = {
    "algorithm": _one_of("lloyd", "elkan"),
    "batch_size": _int_from(1),
    "compute_labels": _BOOL,
    "copy_x": _BOOL,
    "device": _one_of("cpu") | _CUDA,
    "effort": _one_of("plain", "auto", "thorough"),
    "empty_clusters": _one_of("reseed", "drop"),
    "init": _one_of("k-means++", "random") | Rule("a callable", callable) | _ARRAY,
    "init_size": _int_from(1) | _NONE,
    "max_iter": _int_from(1),
    "max_no_improvement": _int_from(0) | _NONE,
    "n_clusters": _int_from(1),
    "n_init": _one_of("auto") | _int_from(1),
    "n_jobs": Rule("an int other than 0", lambda v: isinstance(v, _INTEGERS) and v != 0) | _NONE,
    "n_local_trials": _int_from(1) | _NONE,
    "random_state": _int_from(0) | _SEED | _NONE,
    "reassignment_ratio": _SHARE,
    "return_n_iter": _BOOL,
    "tol": _SHARE,
    "verbose": _int_from(0) | _BOOL,
}
_last_allowed: dict[str, object] = dict.fromkeys(_RULES, object())


def check_parameters(owner: str, parameters: Mapping[str, Any]) -> None:
    """Names with no rule, such as those that a subclass adds, are let through."""
    for name, value in parameters.items():
        if name not in _RULES or _last_allowed[name] is value:
            continue
        if not _RULES[name].allows(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {_RULES[name].description}. "
                f"Got {value!r} instead."
            )
        if type(value) in (int, float, bool, str, type(None)):  # these cannot change, nor be large
            _last_allowed[name] = value


def generator_from(random_state: np.random.RandomState) -> np.random.Generator:
    return np.random.default_rng(random_state.randint(2**31, size=4))
