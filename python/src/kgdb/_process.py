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
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ._errors import Error, decode_error
from ._protocol import Channel

# A person in a notebook may leave a transaction open for long, and holds up nobody else.
_FLAGS = ["--listen=127.0.0.1:0", "--child", "--idle-timeout=8760h", "--quiet"]

_running: weakref.WeakSet[Server] = weakref.WeakSet()
# Held while a server is chosen, started or left.
_choosing = threading.Lock()


def find_program() -> str:
    """Returns the wheel's kgdb, or else the one on PATH."""
    program = shutil.which("kgdb", path=Path(__file__).parent / "bin") or shutil.which("kgdb")
    if program is None:
        raise Error("not_found", "there is no kgdb program", "install a wheel for this platform, or put kgdb on PATH")
    return program


def attach(name: str, flags: Sequence[str]) -> tuple[Server, Channel]:
    """Returns a channel to the server of a file. One that this process already runs with those flags is shared.

    So a notebook's cell can run again while its old connection lives, and each thread can have a connection.
    """
    with _choosing:
        holders = [server for server in _running if server.holds(name)]
        for server in holders:
            if server.flags == flags:
                return server, server.join()
        if holders:
            message = f"{name} is already open in this Python, with other options"
            raise Error("locked", message, "close that connection first")
        server = Server(name, flags)
        return server, server.join()


class Server:
    """A running `kgdb serve` on a free port of loopback, with a token of its own."""

    def __init__(self, name: str, flags: Sequence[str]) -> None:
        self.flags = flags
        self._path = None if name in ("", ":memory:") or "--read-only=True" in flags else os.path.realpath(name)
        self._channels: weakref.WeakSet[Channel] = weakref.WeakSet()
        self._token = secrets.token_urlsafe()
        command = [find_program(), "serve", *_FLAGS, *flags, "--", name]
        log = tempfile.TemporaryFile()  # noqa: SIM115 (_stop closes it)
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, "KGDB_TOKEN": self._token},
            # Ctrl-C at the terminal must cancel a statement, and not stop the server.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stop = weakref.finalize(self, _stop, self._process, log)
        _running.add(self)
        assert self._process.stdout is not None
        with self._process.stdout as greeting:
            self._url = greeting.readline().decode().strip()
        if self._url.startswith("{"):
            with contextlib.suppress(Error):
                self._stop()
            raise decode_error(json.loads(self._url)["error"])
        if not self._url:
            self._stop()
            raise Error("system", "the server stopped as it started")

    def holds(self, name: str) -> bool:
        """Returns whether the server still writes the file of that name, which may have been deleted or replaced."""
        if self._path != os.path.realpath(name) or not self._stop.alive:
            return False
        try:
            with contextlib.closing(Channel(self._url, self._token)) as channel:
                channel.post("/ping", {}, None, lambda _: None)
        except Error:
            return False
        return True

    def join(self) -> Channel:
        """Returns a new channel to the server."""
        channel = Channel(self._url, self._token)
        self._channels.add(channel)
        return channel

    def leave(self, channel: Channel) -> None:
        """After the last channel, waits until the file is closed, and raises the error that the server reported."""
        with _choosing:
            self._channels.discard(channel)
            if not self._channels:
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
    global _choosing
    _choosing = threading.Lock()  # Another thread may have held it at the fork.
    for server in _running:
        server.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
