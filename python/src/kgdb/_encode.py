"""Turns parameters and tables into what the server reads. It knows pandas and NumPy by their methods alone."""

from __future__ import annotations

import datetime
import decimal
import io
import itertools
import json
import math
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

_ROWS_PER_CHUNK = 10_000
_BYTES_PER_CHUNK = 1 << 20


def _plain(value: Any) -> Any:
    """Returns a value that JSON lacks as one that it has."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        # As in the Go API, one instant names one node.
        return value.astimezone(datetime.timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID | os.PathLike):
        return str(value)
    if isinstance(value, Set):
        return list(value)
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":  # whose tolist() may count nanoseconds
        return value.astype("datetime64[us]").tolist()
    if hasattr(value, "tolist"):
        return _cell(value.tolist())
    raise TypeError(f"kgdb cannot store a {type(value).__name__}; convert it to text or a number")


_encoder = json.JSONEncoder(default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    """Returns a value as JSON."""
    return _encoder.encode(value).encode()


def to_parameter(value: object) -> object:
    """Returns a value, or a list of them, that names what the same cell of a table does."""
    if isinstance(value, Mapping):
        raise TypeError("a parameter cannot be a dict; pass its items as keywords, with **")
    if isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) == 1:
        return [_cell(item) for item in value]
    return _cell(value)


@dataclass
class Upload:
    """Data for the name '-'. `format` is the word for LOAD's FORMAT, or empty for a file, which has its own."""

    format: str
    chunks: Iterable[bytes]


def to_upload(data: Any) -> Upload:
    """Encodes a DataFrame, an iterable of rows or an open binary file, a chunk at a time."""
    if isinstance(data, str | bytes | os.PathLike | io.TextIOBase | Mapping):
        raise TypeError(f"data must be a DataFrame, rows or a file open in binary mode, not a {type(data).__name__}")
    if isinstance(data, io.IOBase):
        return Upload("", iter(lambda: data.read(_BYTES_PER_CHUNK), b""))
    if hasattr(data, "to_frame") and not hasattr(data, "columns"):  # a Series
        data = data.to_frame()
    if hasattr(data, "itertuples"):  # pandas, where an index with a name is data
        if named := [name for name in data.index.names if name is not None and name not in data.columns]:
            data = data.reset_index(named)
        names = None if list(data.columns) == list(range(len(data.columns))) else data.columns
        return _frame(names, data.itertuples(index=False, name=None))
    if hasattr(data, "iter_rows"):  # Polars
        return _frame(data.columns, data.iter_rows())
    if hasattr(data, "column_names"):  # Arrow
        batches = data.to_batches(_ROWS_PER_CHUNK)
        rows = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
        return _frame(data.column_names, rows)
    return _rows(iter(data))


def _rows(rows: Iterator[Any]) -> Upload:
    first = list(itertools.islice(rows, 1))
    rows = itertools.chain(first, rows)
    if first and isinstance(first[0], Mapping):
        return Upload("jsonl", _lines({key: _cell(cell) for key, cell in row.items()} for row in rows))
    return _frame(getattr(first[0], "_fields", None) if first else None, rows)


def _frame(names: Iterable[object] | None, rows: Iterable[Any]) -> Upload:
    header = None if names is None else [str(name) for name in names]
    return Upload("frame", _lines(itertools.chain([{"kgdb_frame": header}], map(_cells, rows))))


def _cells(row: Any) -> list[object]:
    if isinstance(row, str | bytes | Mapping):
        raise TypeError(f"a row must be a sequence of cells, not {row!r:.80}")
    return [cell if type(cell) is str else _cell(cell) for cell in row]


def _cell(cell: Any) -> object:
    """pandas marks a missing value by NaN, and then holds whole numbers as floats. 2010.0 must still name 2010."""
    if not isinstance(cell, float):
        return cell
    if not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)  # JSON has no infinity.
    return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell


def _lines(values: Iterator[object]) -> Iterator[bytes]:
    while chunk := list(itertools.islice(values, _ROWS_PER_CHUNK)):
        yield ("\n".join(map(_encoder.encode, chunk)) + "\n").encode()
