"""Shows notices and progress on standard error, which a notebook shows under the cell."""

from __future__ import annotations

import shutil
import sys
import time
from dataclasses import dataclass

# Quicker statements show no progress.
_PATIENCE_SECONDS = 0.5


@dataclass(frozen=True)
class Progress:
    """How far a long statement has come: `done` of `total` steps, where `total` is 0 if unknown."""

    task: str
    done: int
    total: int
    detail: str

    def __str__(self) -> str:
        share = f"{min(self.done / self.total, 1):.0%}" if self.total else ""
        return "  ".join(part for part in (self.task, share, self.detail) if part)


def printable(text: str) -> str:
    """Writes out control characters, since stored text must not drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class Display:
    """One statement's messages. Its last line may be a progress report, which the next message replaces."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = 0

    def notice(self, text: str) -> None:
        self.clear()
        print("notice:", printable(text), file=sys.stderr)

    def progress(self, progress: Progress) -> None:
        if time.monotonic() - self._start < _PATIENCE_SECONDS or not _is_watched():
            return
        line = printable(str(progress))[: shutil.get_terminal_size().columns - 1]
        print("\r" + line.ljust(self._shown), end="", file=sys.stderr, flush=True)
        self._shown = len(line)

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * self._shown + "\r", end="", file=sys.stderr, flush=True)
            self._shown = 0


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
