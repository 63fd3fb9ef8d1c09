"""A model as one SELECT, which places rows where they are kept."""

from keenmeans.export.sql.query import to_sql as to_sql
