"""Making sqlglot trees. Only our own templates are parsed: users' names and values are leaves."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import groupby

import sqlglot
from sqlglot import exp

from keenmeans.errors import InputError
from keenmeans.export.sql.dialects import Dialect

ROW = "t"  # The alias of the table that is being read.

Argument = exp.Expr | str | float


class Trees:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self._macros = dialect, dialect.macros

    def __call__(self, template: str, **arguments: Argument) -> exp.Expr:
        """Plain SQL, with the arguments put in for its names and the dialect's macros expanded."""
        leaves = {name: self.value(each) for name, each in arguments.items()}
        return self._filled(_parsed(template, None), leaves)

    def value(self, value: Argument) -> exp.Expr:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float):
            # The exponent makes it a double. Without one it would be an exact decimal.
            digits = repr(abs(float(value)))
            number = exp.Literal.number(digits if "e" in digits else f"{digits}e0")
            return exp.Neg(this=number) if value < 0 else number
        return exp.Literal.number(value) if isinstance(value, int) else value

    def case(
        self, branches: Iterable[tuple[exp.Expr, Argument]], otherwise: Argument | None = None
    ) -> exp.Expr:
        ifs = [exp.If(this=when, true=self.value(then)) for when, then in branches]
        default = None if otherwise is None else self.value(otherwise)
        return exp.Case(ifs=ifs, default=default) if ifs else default or exp.null()

    def total(self, terms: Iterable[exp.Expr]) -> exp.Expr:
        """A sum of our own columns, printed a term to a line, which sqlglot does not offer."""
        write = sqlglot.Dialect.get_or_raise(self.dialect.name).generator().generate
        return exp.Var(this="\n+ ".join(write(term, copy=False) for term in terms))

    def name(self, name: str) -> exp.Identifier:
        for part in ("\0", *self.dialect.unquotable):
            if part in name:
                raise InputError(f"The name {name!r} holds {part!r}, which this database forbids.")
        # Snowflake keeps such a name in capitals, and its drivers give it back in small letters.
        if self.dialect.name == "snowflake" and re.fullmatch("[a-z_][a-z0-9_]*", name):
            name = name.upper()
        return exp.Identifier(this=name, quoted=True)

    def cell(self, column: str) -> exp.Column:
        """Always with its table: alone, SQLite would take a missing column's name for text."""
        return exp.Column(this=self.name(column), table=exp.to_identifier(ROW))

    def table(self, name: str) -> exp.Table:
        """Points part a catalogue, a schema and a table, except within double quotes."""
        try:
            (parts,) = csv.reader([name], delimiter=".", strict=True)
        except csv.Error:
            parts = []
        if not (0 < len(parts) <= 3 and all(parts)):
            raise InputError(
                f'A table is named like customers, shop.customers or "v1.2", unlike {name!r}.'
            )
        table, schema, catalogue = [*map(self.name, reversed(parts)), None, None][:3]
        return exp.Table(this=table, db=schema, catalog=catalogue)

    def _text(self, text: str) -> exp.Expr:
        """Characters that cannot be seen, or that a client might act on, are written as codes."""

        def is_plain(place: tuple[int, str]) -> bool:
            return (
                place[1].isprintable() and place[1] != "\\" and not text.startswith("${", place[0])
            )

        parts: list[exp.Expr] = []
        for plain, run in groupby(enumerate(text), is_plain):
            letters = "".join(letter for _, letter in run)
            parts += [self._literal(letters)] if plain else map(self._character, letters)
        return joined(exp.DPipe, parts or [self._literal("")])

    def _literal(self, text: str) -> exp.Expr:
        is_national = self.dialect.name == "tsql" and not text.isascii()
        return exp.National(this=text) if is_national else exp.Literal.string(text)

    def _character(self, letter: str) -> exp.Expr:
        code = self("one_character(x, y)", x=ord(letter), y=letter.encode().hex())
        return exp.Var(this=code.sql(self.dialect.name))  # Pretty printing would pad it.

    def _filled(self, template: exp.Expr, leaves: dict[str, exp.Expr]) -> exp.Expr:
        root = exp.Tuple(expressions=[template.copy()])
        for node in reversed(list(root.find_all(exp.Column, exp.Anonymous))):  # Inner ones first.
            if isinstance(node, exp.Column) and node.name in leaves:
                part = leaves[node.name].copy()
            elif isinstance(node, exp.Anonymous) and node.name in self._macros:
                macro = _parsed(self._macros[node.name], self.dialect.name)
                part = self._filled(macro, dict(zip("xyz", node.expressions, strict=False)))
            else:
                continue
            is_operand = isinstance(node.parent, exp.Binary | exp.Unary | exp.In)
            is_test = isinstance(node.parent, exp.And) and isinstance(part, exp.Predicate | exp.And)
            needs_brackets = is_operand and isinstance(part, exp.Binary) and not is_test
            node.replace(bracketed(part) if needs_brackets else part)
        return root.expressions[0]


def bracketed(part: exp.Expr) -> exp.Expr:
    """A call with no name stays on one line, where a `Paren` is printed on three."""
    return exp.Anonymous(this="", expressions=[part])


def joined(operator: type[exp.Binary], parts: Sequence[exp.Expr]) -> exp.Expr:
    return reduce(lambda left, right: operator(this=left, expression=right), parts)


@cache
def _parsed(template: str, dialect: str | None) -> exp.Expr:
    return sqlglot.parse_one(template, dialect=dialect)
