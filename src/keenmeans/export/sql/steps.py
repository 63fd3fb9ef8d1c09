"""Working columns, each made from those of earlier steps, and their joining to a table.

A model does not know all of a table's columns, so `t.*` must return them without the working
ones. Databases offer three ways: `* EXCEPT`, lateral joins, or a subquery of one value.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import Enum

from sqlglot import exp

from keenmeans.export.sql.trees import ROW, Argument, Trees
from keenmeans.tables.table import unused_name

PREFIX = "km_"  # Keeps our names apart from the user's.
_RESULT = PREFIX + "result"
_LONGEST_NAME = 40


class Step(Enum):
    """In order. Each value is the comment that the step gets."""

    words = "Spellings that the steps below look for."
    texts = "Text, without the spaces around it."
    labels = "Labels, with NULL for a blank."
    letters = "Letters in one case, and spaces and apostrophes of one kind."
    cells = "Numbers, with NULL for a blank. A cell that cannot be read stops the query."
    prepared = "Each feature on the model's scale."
    distances = "Squared distance to each centre, over the features that are not blank."
    nearest = "The nearest centre. A tie goes to the lowest number."


class Steps:
    def __init__(self, sql: Trees, title: str = "") -> None:
        self.sql, self._prefix = sql, PREFIX + title
        self._steps: dict[tuple[Step, int], list[exp.Expr]] = defaultdict(list)
        self._names: dict[str, None] = {}
        self._constants: dict[str, exp.Column] = {}

    def add(self, step: Step, name: str, value: Argument, turn: int = 0) -> exp.Column:
        """Define a working column, and give a reference to it. A step can be taken in turns."""
        plain = "_".join(re.findall("[a-z0-9]+", name.lower()))[:_LONGEST_NAME]
        name = unused_name(self._prefix + (plain or "column"), self._names)
        self._names[name] = None
        alias = exp.Alias(this=self.sql.value(value), alias=exp.to_identifier(name))
        self._steps[step, turn].append(alias)
        return exp.column(name)

    def constant(self, name: str, text: str) -> exp.Column:
        """Long text is written once, however many columns need it."""
        if text not in self._constants:
            self._constants[text] = self.add(Step.words, name, self.sql("as_text(x)", x=text))
        return self._constants[text]

    def select(self, table: exp.Table, columns: Sequence[exp.Expr]) -> exp.Select:
        """Named columns, which may use the table's and the working ones."""
        query = exp.Select(expressions=list(columns))
        if self.sql.dialect.shape == "lateral":
            return self._laterals(query.from_(_as_row(table), copy=False))
        return self._chain(query, table)

    def select_all(
        self, table: exp.Table, result: exp.Column, added: Callable[[exp.Column], list[exp.Expr]]
    ) -> exp.Select:
        """All the table's columns, and those that `added` makes from one working column."""
        if self.sql.dialect.shape != "subquery":
            hidden = self._names if self.sql.dialect.shape == "except" else ()
            return self.select(table, [_star(*hidden), *added(result)])
        value, alias = exp.Subquery(this=self._chain(exp.select(result), None)), _alias(_RESULT)
        if self.sql.dialect.name == "sqlite":
            # Only a function that gives a table can see the row that it is joined to.
            rows = exp.Table(this=exp.Anonymous(this="JSON_EACH", expressions=[value]), alias=alias)
            join = exp.Join(this=rows, side="LEFT", on=exp.true())
            result = exp.column("value", _RESULT)
        else:
            join = exp.Join(this=exp.Lateral(this=value, alias=alias), kind="CROSS")
        query = exp.Select(expressions=[_star(), *added(result)], joins=[join])
        return query.from_(_as_row(table), copy=False)

    def _in_order(self) -> list[tuple[exp.TableAlias, exp.Select]]:
        selects: list[tuple[exp.TableAlias, exp.Select]] = []
        for step, turn in sorted(self._steps, key=lambda key: (list(Step).index(key[0]), key[1])):
            select = exp.Select(expressions=self._steps[step, turn])
            limit, offset = (None, None) if step == Step.words else self.sql.dialect.fence
            if limit is not None:
                select.limit(exp.Literal.number(limit), copy=False)
            if offset is not None:
                select.offset(offset, copy=False)
            select.add_comments([] if turn else [step.value])
            selects.append((_alias(f"{self._prefix}step_{len(selects) + 1}"), select))
        return selects

    def _laterals(self, query: exp.Select) -> exp.Select:
        is_apply = self.sql.dialect.name == "tsql"
        for alias, select in self._in_order():
            lateral = exp.Lateral(this=exp.Subquery(this=select), alias=alias)
            lateral.set("cross_apply", is_apply or None)
            query.append("joins", exp.Join(this=lateral, kind=None if is_apply else "CROSS"))
        return query

    def _chain(self, query: exp.Select, table: exp.Table | None) -> exp.Select:
        """Each step passes on all before it. With no table, the row is an outer query's."""
        source = _as_row(table) if table else None
        for alias, select in self._in_order():
            if source:
                select.set("expressions", [exp.Star(), *select.expressions])
                select.from_(source, copy=False)
            set_common_tables(query, [*query.ctes, exp.CTE(this=select, alias=alias)])
            source = exp.Table(this=alias.this.copy(), alias=_alias(ROW) if table else None)
        query.set("from_", exp.From(this=source))
        return query


def as_common_table(query: exp.Select, name: str) -> list[exp.CTE]:
    """The query under a name, after its own common tables: not every database can nest them."""
    own = query.ctes
    query.set("with_", None)
    return [*own, exp.CTE(this=query, alias=_alias(name))]


def set_common_tables(query: exp.Select, tables: list[exp.CTE]) -> None:
    query.set("with_", exp.With(expressions=tables))


def _star(*hidden: str) -> exp.Expr:
    star = exp.Star(except_=[exp.column(name) for name in hidden] or None)
    return exp.Column(this=star, table=exp.to_identifier(ROW))


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=exp.to_identifier(name))


def _as_row(table: exp.Table) -> exp.Table:
    table.set("alias", _alias(ROW))
    return table
