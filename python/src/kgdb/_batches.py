"""Holds the rows of a result, which come as lines of {"batch": {"0": [cells], "1": [cells]}}."""

from __future__ import annotations

import functools
import importlib.util
import io
import itertools
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

# Below this, importing Arrow costs more than it saves.
_ARROW_BYTES = 1 << 20

Batch = list[list[Any]]


class Batches:
    """The rows of a result.

    If Arrow is installed, the lines are kept, since it reads them into a DataFrame without making Python's objects.
    Otherwise each is decoded as it arrives, while the server makes the next.
    """

    def __init__(self) -> None:
        self._lines = io.BytesIO()
        self._decoded: list[Batch] = []

    def add(self, line: bytes) -> None:
        if _has_arrow():
            self._lines.write(line)
        else:
            self._decoded.append(_decode(line))

    def __iter__(self) -> Iterator[Batch]:
        return itertools.chain(self._decoded, map(_decode, io.BytesIO(self._lines.getvalue())))

    def to_frame(self, width: int) -> pandas.DataFrame:
        """Returns a frame whose columns are still to be named."""
        import numpy
        import pandas

        lines = self._lines.getvalue()
        if len(lines) >= _ARROW_BYTES and (frame := _through_arrow(lines)) is not None:
            return frame
        batches = list(self)
        columns: dict[int, Any] = {}
        for number in range(width):
            cells = itertools.chain.from_iterable(batch[number] for batch in batches)
            # From a list, pandas takes several times as long to see that a column is text.
            is_text = bool(batches) and isinstance(batches[0][number][0], str)
            columns[number] = numpy.fromiter(cells, dtype=object) if is_text else list(cells)
        return pandas.DataFrame(columns, copy=False)


@functools.cache
def _has_arrow() -> bool:
    return importlib.util.find_spec("pyarrow") is not None


def _decode(line: bytes) -> Batch:
    """A cell that has a form for people comes in that form."""
    return list(json.loads(line, object_hook=lambda cell: cell.get("display", cell))["batch"].values())


def _through_arrow(lines: bytes) -> pandas.DataFrame | None:
    """Returns None unless each column keeps the type that it has in the first batch."""
    import pyarrow
    import pyarrow.compute
    import pyarrow.json

    # Left to infer the types, Arrow would turn text that looks like a date into a date.
    types = {str: pyarrow.large_string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    fields = {}
    for number, cells in enumerate(_decode(io.BytesIO(lines).readline())):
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
