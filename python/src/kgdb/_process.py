"""Runs `kgdb serve` as a child that cannot outlive this process.

The server stops when its standard input ends. Only this process holds the other end of that pipe, so the system closes
it however this process dies.
"""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ._errors import Error, decode_error

# A person in a notebook may leave a transaction open for long, and holds up nobody else.
_FLAGS = ["--listen=127.0.0.1:0", "--child", "--idle-timeout=8760h", "--quiet"]

_running: weakref.WeakSet[Server] = weakref.WeakSet()


def find_program() -> str:
    """Returns the wheel's kgdb, or else the one on PATH."""
    program = shutil.which("kgdb", path=Path(__file__).parent / "bin") or shutil.which("kgdb")
    if program is None:
        raise Error("not_found", "there is no kgdb program", "install a wheel for this platform, or put kgdb on PATH")
    return program


class Server:
    """A running `kgdb serve` on a free port of loopback, with a token of its own."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.token = secrets.token_urlsafe()
        command = [find_program(), "serve", *_FLAGS, *arguments]
        log = tempfile.TemporaryFile()  # noqa: SIM115 (_stop closes it)
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, "KGDB_TOKEN": self.token},
            # Ctrl-C at the terminal must cancel a statement, and not stop the server.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stop = weakref.finalize(self, _stop, self._process, log)
        _running.add(self)
        assert self._process.stdout is not None
        with self._process.stdout as greeting:
            self.url = greeting.readline().decode().strip()
        if self.url.startswith("{"):
            with contextlib.suppress(Error):
                self.stop()
            raise decode_error(json.loads(self.url)["error"])
        if not self.url:
            self.stop()
            raise Error("system", "the server stopped as it started")

    def stop(self) -> None:
        """Waits until the server has closed its file, and raises the error that it reported, if any."""
        self._stop()

    def disown(self) -> None:
        """Lets go of the server in a forked child, whose copy of the pipe would keep it running."""
        self._stop.detach()
        assert self._process.stdin is not None
        self._process.stdin.close()


def _stop(process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    assert process.stdin is not None
    process.stdin.close()
    with log:
        if process.wait() != 0:
            log.seek(0)
            report = log.read().decode(errors="replace").strip().removeprefix("error: ")
            message, _, hint = report.partition("\nhint: ")
            raise Error("system", message or f"the server ended with the status {process.returncode}", hint)


def _disown_all() -> None:
    for server in _running:
        server.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
