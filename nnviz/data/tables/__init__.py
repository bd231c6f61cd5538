"""Tables as people really save them: `read` finds the columns, and `select` makes examples of them."""

from nnviz.data.tables.matching import inputs_for
from nnviz.data.tables.roles import left_out_because
from nnviz.data.tables.selection import find, select
from nnviz.data.tables.table import Table, read

__all__ = ["Table", "find", "inputs_for", "left_out_because", "read", "select"]
