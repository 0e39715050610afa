"""Decodes the rows of a result, which is kept as the lines that the server sent.

A line is {"batch": {"0": [cells], "1": [cells]}}, with a list for each column. The lines take far less memory than
Python's objects would, and Arrow reads them into a DataFrame without making any.
"""

from __future__ import annotations

import importlib.util
import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

# Below this, importing Arrow costs more than it saves.
_ARROW_BYTES = 1 << 20


def decode(lines: bytes) -> Iterator[list[list[Any]]]:
    """Yields the columns of each batch. A cell that has a form for people comes in that form."""
    for line in io.BytesIO(lines):
        yield list(json.loads(line, object_hook=lambda cell: cell.get("display", cell))["batch"].values())


def to_frame(lines: bytes, width: int) -> pandas.DataFrame:
    """Returns a frame whose columns are still to be named."""
    import pandas

    if len(lines) >= _ARROW_BYTES and importlib.util.find_spec("pyarrow"):
        frame = _through_arrow(lines)
        if frame is not None:
            return frame
    columns: list[list[Any]] = [[] for _ in range(width)]
    for batch in decode(lines):
        for column, cells in zip(columns, batch, strict=True):
            column.extend(cells)
    return pandas.DataFrame(dict(enumerate(columns)))


def _through_arrow(lines: bytes) -> pandas.DataFrame | None:
    """Returns None unless each column keeps the type that it has in the first batch."""
    import pyarrow
    import pyarrow.compute
    import pyarrow.json

    # Left to infer the types, Arrow would turn text that looks like a date into a date.
    types = {str: pyarrow.large_string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    fields = {}
    for number, cells in enumerate(next(decode(lines))):
        kind = next((type(cell) for cell in cells if cell is not None), str)
        fields[str(number)] = pyarrow.list_(types[kind])
    options = pyarrow.json.ParseOptions(explicit_schema=pyarrow.schema({"batch": pyarrow.struct(fields)}))
    try:
        batches = pyarrow.json.read_json(pyarrow.BufferReader(lines), parse_options=options).flatten()
    except pyarrow.ArrowException:  # which a cell of several megabytes also causes
        return None
    columns = [pyarrow.compute.list_flatten(column) for column in batches.columns]
    frame: pandas.DataFrame = pyarrow.table(columns, names=list(fields)).to_pandas()
    return frame
