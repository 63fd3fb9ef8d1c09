"""Which columns to cluster on, which only to describe the segments with, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

import msgspec
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import Column, Kind, read_column
from keenmeans.segments.guessing import MOST_LEVELS, Guess, guess_role, why_it_cannot_separate
from keenmeans.segments.placing import present_name
from keenmeans.tables.table import Table, listing
from keenmeans.threads import map_on_threads

Treatment = Literal["number", "log", "plain", "category", "date"]

_FEWEST_FLAGS_IN_A_SURVEY = 3


class LeftOut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A column that is carried to the output but not clustered on."""

    column: str
    reason: str


@dataclass(frozen=True)
class Wishes:
    """What the user said about the columns. It overrides every guess."""

    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    id: str | None = None
    treat: Mapping[str, Treatment] = field(default_factory=dict)

    def spelled_as_in(self, table: Table) -> "Wishes":
        for name, treatment in self.treat.items():
            if treatment not in get_args(Treatment):
                raise InputError(
                    f"{name!r} can be treated as {listing(get_args(Treatment))}, not {treatment!r}."
                )
        wishes = Wishes(
            list(map(table.name_of, self.columns)),
            list(map(table.name_of, self.exclude)),
            None if self.id is None else table.name_of(self.id),
            {table.name_of(name): treatment for name, treatment in self.treat.items()},
        )
        for name in wishes.columns:
            if name == wishes.id or name in wishes.exclude:
                other = "--id" if name == wishes.id else "--exclude"
                raise InputError(f"Column {name!r} is named in --columns, and also in {other}.")
        return wishes


class Roles(NamedTuple):
    used: list[Column]
    described: list[Column]  # those among `left_out` that say something of a segment
    left_out: list[LeftOut]


def choose_columns(
    table: Table, wishes: Wishes, defaults: Sequence[str] = (), kept: Sequence[Column] = ()
) -> Roles:
    """`defaults`, if given, are the only columns that may be clustered on unasked.

    `kept`, if given, are those of a previous model, which are used whatever they hold now.
    """
    wishes = wishes.spelled_as_in(table)
    settled = {table.name_of(present_name(table, column.name)): column for column in kept}

    def role(name: str) -> Guess:
        if name in settled and (name == wishes.id or name in wishes.exclude):
            raise InputError(f"--previous keeps the model's columns, and {name!r} is one of them.")
        if name in settled:
            return Guess(settled[name], "")
        if name == wishes.id:
            return Guess(None, "named in --id")
        if name in wishes.columns:
            return _insisted_on(table, name, wishes.treat.get(name))
        if name in wishes.exclude:
            return _set_aside(table, name, wishes, "named in --exclude")
        if kept:
            return _set_aside(table, name, wishes, "not in the previous model")
        if wishes.columns:
            return _set_aside(table, name, wishes, "not in --columns")
        if defaults and name not in defaults:
            return _set_aside(table, name, wishes, "not a measure of the orders")
        return _guessed(table, name, wishes.treat.get(name, "number" if defaults else None))

    names = list(dict.fromkeys([*settled, *wishes.columns, *table.cells.columns]))
    roles = dict(zip(names, map_on_threads(role, names, pl.thread_pool_size()), strict=True))
    if not kept:
        _use_flags_if_a_survey(roles)
    used = [each.column for each in roles.values() if each.column and not each.reason]
    left_out = [LeftOut(name, each.reason) for name, each in roles.items() if each.reason]
    if not used:
        reasons = listing((f"{each.column!r}: {each.reason}" for each in left_out), "; ")
        raise InputError(
            f"There is no usable column to cluster on. {reasons}. "
            "A category or a date is used if it is named in --columns."
        )
    described = [each.column for each in roles.values() if each.column and each.reason]
    return Roles(used, described, left_out)


def _guessed(table: Table, name: str, treatment: Treatment | None) -> Guess:
    advice = "Correct such cells, or leave the column out with --exclude."
    if treatment is None:
        return guess_role(table, name, advice)
    column = read_column(table, name, _kind(treatment), advice)
    if reason := why_it_cannot_separate(column):
        return Guess(None, reason)
    return Guess(column, "" if column.kind == "number" else f"a {column.kind}")


def _set_aside(table: Table, name: str, wishes: Wishes, reason: str) -> Guess:
    """A column that is not used never stops the run."""
    try:
        guess = _guessed(table, name, wishes.treat.get(name))
    except InputError:
        return Guess(None, reason)
    return Guess(guess.column, reason if name in wishes.exclude else guess.reason or reason)


def _insisted_on(table: Table, name: str, treatment: Treatment | None) -> Guess:
    advice = "Correct such cells, or leave the column out of --columns."
    column = None if treatment else guess_role(table, name, advice, is_wanted=True).column
    column = column or read_column(table, name, _kind(treatment or "category"), advice)
    if len(column.levels) > MOST_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(column.levels):,} different values, and a category may have "
            f"{MOST_LEVELS}. Group them, or leave the column out of --columns."
        )
    reason = why_it_cannot_separate(column)
    return Guess(None if reason else column, reason)


def _use_flags_if_a_survey(roles: dict[str, Guess]) -> None:
    used = [name for name, each in roles.items() if not each.reason]
    flags = [name for name, each in roles.items() if each.is_spare_flag]
    if len(used) < 2 and len(flags) >= (_FEWEST_FLAGS_IN_A_SURVEY if used else 1):
        for name in used:
            roles[name] = replace(roles[name], reason="the one number in a survey of yes or no")
        for name in flags:
            roles[name] = replace(roles[name], reason="")


def _kind(treatment: Treatment) -> Kind:
    return "number" if treatment in ("log", "plain") else treatment
