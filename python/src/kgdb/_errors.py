"""The package's one exception."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Error(Exception):
    """A failure, with its place, its cause and the way out.

    `kind` is a word such as "syntax", "not_found" or "bad_input". `line` and `column` count from 1 in the text that was
    run, and the `input_` fields give the place in a data file. A place that is unknown is 0 or empty.
    """

    kind: str
    message: str
    hint: str = ""
    line: int = 0
    column: int = 0
    input_file: str = ""
    input_line: int = 0
    input_column: int = 0

    def __post_init__(self) -> None:
        super().__init__(self.kind, self.message)  # which lets it be pickled

    def __str__(self) -> str:
        places = [(self.line, self.column), (self.input_file, self.input_line, self.input_column)]
        parts = [":".join(str(part) for part in place if part) for place in places if place[0]]
        return ": ".join([*parts, self.message]) + (f"; {self.hint}" if self.hint else "")


def decode_error(sent: dict[str, Any]) -> Error:
    """Returns the error that a server has sent."""
    place = sent.get("input", {})
    return Error(
        kind=sent["kind"],
        message=sent["message"],
        hint=sent.get("hint", ""),
        line=sent.get("line", 0),
        column=sent.get("column", 0),
        input_file=place.get("file", ""),
        input_line=place.get("line", 0),
        input_column=place.get("column", 0),
    )
