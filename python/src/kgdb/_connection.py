"""The connection that users hold."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator

from ._batches import Batches
from ._display import Display, Progress
from ._encode import Upload, to_parameter, to_upload
from ._errors import Error
from ._process import Server, attach
from ._protocol import Channel, Event
from ._result import Report, Result


def connect(
    database: str | os.PathLike[str] = "",
    *,
    read_only: bool = False,
    dir: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    memory: str | None = None,
    token: str | None = None,
    quiet: bool = False,
    on_notice: Callable[[str], None] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Connection:
    """Opens or creates a database file, attaches to a server's URL, or with neither makes a temporary database.

    Statements reach the files in `dir`, by default the current directory. `read_only`, `threads` and `memory` (such as
    "8GB") are the command's flags. For a URL those four are the server's to choose, and `token` defaults to KGDB_TOKEN.
    Notices and progress go to the callbacks, or else to standard error unless `quiet` is set.
    """
    name = os.fspath(database)
    is_file = not name.startswith(("http://", "https://"))
    folder = os.path.realpath(dir or ".") if is_file else dir
    given = {"read-only": read_only or None, "dir": folder, "threads": threads, "memory": memory}
    flags = [f"--{flag}={value}" for flag, value in given.items() if value is not None]
    server = None
    if is_file:
        server, channel = attach(name, flags)
    elif flags:
        raise Error("invalid", f"{flags[0]} is the server's to choose", "give it to kgdb serve")
    else:
        channel = Channel(name, token or os.environ.get("KGDB_TOKEN", ""))
    connection = Connection(
        channel, server, on_notice or (_ignore if quiet else None), on_progress or (_ignore if quiet else None)
    )
    connection.query("")  # so that a wrong URL or token fails here
    return connection


def _ignore(_: object) -> None:
    pass


class Connection:
    """An open database, from `connect`. Threads may share it, and their statements take turns."""

    def __init__(
        self,
        channel: Channel,
        server: Server | None,
        on_notice: Callable[[str], None] | None,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self._channel = channel
        self._server = server
        self._on_notice = on_notice
        self._on_progress = on_progress
        self._turn = threading.RLock()
        self._busy = False
        self._process_id = os.getpid()

    def query(self, text: str, /, *args: object, **params: object) -> Result:
        """Runs statements, and returns the rows of the last. `$1` takes the first of args, and `$who` takes `who=`.

        A parameter is never parsed as query text. Ctrl-C cancels the statement.
        """
        return self._query(text, args, params)

    def labelled(self, text: str, /, *args: object, **params: object) -> Result:
        """Is `query` for people: a node comes as "Aspirin (Q18216)", and a model's reasons with labels for ids."""
        return self._query(text, args, params, labels=True)

    def load(self, data: object, clauses: str = "", /, **params: object) -> Result:
        """Is the statement LOAD with data as its file, followed by clauses such as "INTO treats(compound, disease)".

        data is a DataFrame, an iterable of rows (sequences or dicts), or a file open in binary mode.
        """
        upload = to_upload(data)
        start = f"LOAD '-' FORMAT {upload.format}" if upload.format else "LOAD '-'"
        try:
            return self._query(f"{start}\n{clauses}", (), params, upload=upload)
        except Error as error:
            error.line = max(error.line - 1, 0)  # Places count from the start of clauses.
            error.column = error.column if error.line else 0
            error.hint = error.hint.replace(f"{start} ", "")  # A hint may offer other clauses.
            raise

    def read(self, data: object, text: str, /, *args: object, **params: object) -> Result:
        """Is `query` with data, as for `load`, which the text reads as READ '-'."""
        return self._query(text, args, params, upload=to_upload(data))

    def report(self, model: str) -> Report:
        """Returns the web page that EXPORT MODEL would write."""
        return Report(self._post("/report", {"model": model, "batches": True}).rows[0][0])

    @property
    def in_transaction(self) -> bool:
        """Whether a BEGIN awaits its COMMIT or ROLLBACK."""
        return bool(self._channel.transaction)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Runs a block in a transaction, which commits unless the block raises. Other threads wait for it."""
        with self._turn:
            self.query("BEGIN")
            try:
                yield
                self.query("COMMIT")
            finally:
                if self.in_transaction:
                    self._channel.close()  # which rolls back, and cannot fail as a ROLLBACK can

    def close(self) -> None:
        """Cancels a running statement and rolls back an open transaction.

        The last connection to a file waits until its models are stored and it is closed.
        """
        if os.getpid() != self._process_id:
            return  # The sockets and the server are the parent's.
        self._channel.cancel()
        with self._turn:
            self._channel.close()
        if self._server is not None:
            self._server.leave(self._channel)

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _query(
        self,
        text: str,
        args: tuple[object, ...],
        params: dict[str, object],
        *,
        labels: bool = False,
        upload: Upload | None = None,
    ) -> Result:
        named = {str(number): arg for number, arg in enumerate(args, 1)} | params
        request = {
            "query": text,
            "params": {name: to_parameter(value) for name, value in named.items()},
            "labels": labels,
            "batches": True,
            "hold": upload is None,
        }
        try:
            return self._post("/query", request, upload.chunks if upload else None)
        except Error as error:
            if upload and upload.format == "frame" and error.input_file == "stdin":
                error.input_line = max(error.input_line - 1, 0)  # The first line held the columns' names.
            if error.kind == "denied" and self._server is not None and error.message.startswith("cannot reach"):
                error.hint = "connect with dir= naming a directory that holds it"
            raise error.with_traceback(None) from None  # The frames below say nothing about a statement's fault.

    def _post(self, path: str, request: Event, upload: Iterable[bytes] | None = None) -> Result:
        if os.getpid() != self._process_id:
            raise Error("closed", "this connection belongs to the parent process", "connect again in each process")
        display = Display()
        answer = _Answer(self._on_notice or display.notice, self._on_progress or display.progress)
        with self._turn:
            if self._busy:
                raise Error("invalid", "a callback or the rows being loaded cannot use the same connection")
            try:
                self._busy = True
                self._channel.post(path, request, upload and answer.count(upload), answer.take)
            finally:
                self._busy = False
                display.clear()
        return answer.result()


class _Answer:
    """Gathers the lines of an answer."""

    def __init__(self, on_notice: Callable[[str], None], on_progress: Callable[[Progress], None]) -> None:
        self._on_notice = on_notice
        self._on_progress = on_progress
        self._columns: list[str] = []
        self._batches = Batches()
        self._done: Event = {}

    def count(self, upload: Iterable[bytes]) -> Iterator[bytes]:
        """Reports on an upload, during which the server's own reports wait unread."""
        sent = 0
        for chunk in upload:
            yield chunk
            sent += len(chunk)
            self._on_progress(Progress("sending data", sent, 0, f"{sent / 1e6:.0f} MB"))

    def take(self, event: Event) -> None:
        match event:
            case {"batch": line}:
                self._batches.add(line)
            case {"columns": names}:
                self._columns = names
            case {"notice": notice}:
                self._on_notice(notice)
            case {"progress": {"task": task, "done": done, "total": total, "detail": detail}}:
                self._on_progress(Progress(task, done, total, detail))
            case {"done": done}:
                self._done = done

    def result(self) -> Result:
        return Result(self._columns, self._batches, self._done["changed"], self._done.get("summary", ""))
