"""What statements return, and how that looks at a prompt and in a notebook."""

from __future__ import annotations

import html
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._batches import Batches
from ._display import printable

if TYPE_CHECKING:
    import pandas

_ROWS_SHOWN = 20
_CHARACTERS_SHOWN = 200


class Result:
    """The rows of the last statement, and what the statements did.

    A cell is a str, int, float, bool or None. A node is its text.
    """

    def __init__(self, columns: list[str], batches: Batches, changed: int, summary: str) -> None:
        self.columns = columns
        """The columns' names, or none for a statement that has no rows to give."""
        self.changed = changed
        """The number of edges that were added, removed or given another weight."""
        self.summary = summary
        """A line for people, or empty."""
        self._batches = batches

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        """The rows as tuples."""
        return list(self)

    def df(self) -> pandas.DataFrame:
        """Returns the rows as a pandas DataFrame."""
        frame = self._batches.to_frame(len(self.columns))
        frame.columns = self.columns
        return frame

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return itertools.chain.from_iterable(zip(*batch, strict=True) for batch in self._batches)

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return sum(len(batch[0]) for batch in self._batches)

    def __repr__(self) -> str:
        table = self._shown()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table if row]
        return "\n".join([*lines, self._caption()])

    def _repr_html_(self) -> str:
        heading, *body = ([html.escape(cell) for cell in row] for row in self._shown())
        caption = f"<p>{html.escape(self._caption())}</p>"
        if not heading:
            return caption
        head = "".join(f"<th>{cell}</th>" for cell in heading)
        rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in body)
        # The classes keep a notebook from reading text between dollar signs as a formula.
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{caption}</div>'

    def _shown(self) -> list[list[str]]:
        return [[_cell_text(cell) for cell in row] for row in [self.columns, *itertools.islice(self, _ROWS_SHOWN)]]

    def _caption(self) -> str:
        if not self.columns:
            return printable(self.summary) or "done"
        count = f"{len(self):,} row{'' if len(self) == 1 else 's'}"
        if len(self) > _ROWS_SHOWN:
            count += f", the first {_ROWS_SHOWN} shown"
        return f"{count}; {printable(self.summary)}" if self.summary else count


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.3g}" if abs(cell) < 1 else f"{round(cell, 3):.15g}"
    text = "" if cell is None else str(cell)
    return printable(text[:_CHARACTERS_SHOWN]) + ("…" if len(text) > _CHARACTERS_SHOWN else "")


@dataclass(frozen=True, repr=False)
class Report:
    """A model's web page, which a notebook shows in place."""

    html: str

    def __repr__(self) -> str:
        return "<kgdb.Report: a notebook shows it; elsewhere, write its .html to a file>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's style from the notebook's.
        return (
            f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width: 100%; height: 40em; border: 0"></iframe>'
        )
