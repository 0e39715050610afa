"""Sends requests and reads their answers, as docs/server.md describes."""

from __future__ import annotations

import contextlib
import http.client
import json
import secrets
import selectors
import socket
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ._encode import encode
from ._errors import Error, decode_error

Event = dict[str, Any]


class Channel:
    """Talks to one server, a request at a time, and follows it into and out of transactions."""

    def __init__(self, url: str, token: str) -> None:
        self._url = urllib.parse.urlsplit(url)
        self._token = token
        self._idle: http.client.HTTPConnection | None = None
        # The socket of the latest request.
        self._socket: socket.socket | None = None
        self._cancelled = False
        self.transaction = ""
        # The answer to BEGIN. The server rolls the transaction back when this is closed.
        self._holder = contextlib.ExitStack()

    def cancel(self) -> None:
        """Ends the request of another thread, and refuses further ones."""
        self._cancelled = True
        if self._socket is not None:
            with contextlib.suppress(OSError):  # The socket may be closed already.
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Closes the sockets, and so rolls back an open transaction."""
        self._holder.close()
        self.transaction = ""
        if self._idle is not None:
            self._idle.close()
            self._idle = None

    def post(
        self, path: str, request: Event, upload: Iterable[bytes] | None, on_event: Callable[[Event], None]
    ) -> None:
        """Passes each line of the answer to on_event, and raises the error that it ends with, if any.

        An exception from the upload or from on_event, like KeyboardInterrupt, closes the socket and so cancels the
        statement.
        """
        if self._cancelled:
            raise _closed()
        body = encode(request | {"transaction": self.transaction} if self.transaction else request)
        connection = self._connection()
        with contextlib.ExitStack() as sockets:
            sockets.callback(connection.close)
            self._socket = connection.sock
            if self._cancelled:  # while it was connecting
                raise _closed()
            response = sockets.enter_context(self._send(connection, path, body, upload))
            for event in self._events(response):
                on_event(event)
            if "transaction" in event:
                self._holder.close()
                self.transaction = event["transaction"]
            if event.get("transaction"):
                self._holder = sockets.pop_all()
            elif not response.will_close:
                with contextlib.suppress(OSError, http.client.HTTPException):  # The answer is already whole.
                    response.read()
                    sockets.pop_all()
                    self._idle = connection
        if "error" in event:
            raise decode_error(event["error"])

    def _connection(self) -> http.client.HTTPConnection:
        idle, self._idle = self._idle, None
        if idle is not None and idle.sock is not None:
            with selectors.DefaultSelector() as selector:
                selector.register(idle.sock, selectors.EVENT_READ)
                if not selector.select(timeout=0):
                    return idle
            idle.close()  # The server has closed its end.
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            connection = kind(self._url.netloc, timeout=None)
            connection.connect()
        except (OSError, http.client.HTTPException) as error:
            raise self._broken(error) from None
        return connection

    def _send(
        self, connection: http.client.HTTPConnection, path: str, request: bytes, upload: Iterable[bytes] | None
    ) -> http.client.HTTPResponse:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        body: bytes | Iterable[bytes] = request
        failures: list[Exception] = []
        if upload is not None:
            boundary = secrets.token_hex()
            headers["Content-Type"] = f"multipart/form-data; boundary={boundary}"
            body = _multipart(boundary, request, upload, failures)
        try:
            # A server that refuses a request stops reading it, and its answer says why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request("POST", self._url.path.rstrip("/") + path, body, headers)
            if not failures:
                return connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            if not failures:
                raise self._broken(error) from None
        raise failures[0]

    def _events(self, response: http.client.HTTPResponse) -> Iterator[Event]:
        if response.getheader("Content-Type") != "application/jsonl":
            raise self._broken(f"it is no kgdb server, and answered {response.status} {response.reason}")
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            for line in _lines(response):
                # The result decodes its batches when it knows what they are wanted as.
                event = {"batch": line} if line.startswith(b'{"batch"') else json.loads(line)
                yield event
                if "done" in event or "error" in event:
                    return
        raise self._broken("it closed the connection")

    def _broken(self, cause: object) -> Error:
        if self._cancelled:
            return _closed()
        message = f"no answer from the server at {self._url.geturl()}: {cause}"
        return Error("closed", message, "check the URL, and that the server is running")


def _closed() -> Error:
    return Error("closed", "the connection is closed")


def _lines(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """Yields whole lines as they arrive, several times faster than the response's own readline."""
    pieces: list[bytes] = []
    while data := response.read1(1 << 18):
        start = 0
        while end := data.find(b"\n", start) + 1:
            yield b"".join([*pieces, data[start:end]])
            pieces.clear()
            start = end
        pieces.append(data[start:])


def _multipart(boundary: str, request: bytes, upload: Iterable[bytes], failures: list[Exception]) -> Iterator[bytes]:
    """Yields the body. It notes the upload's own failure, which could pass for one of the network."""
    start = f'--{boundary}\r\nContent-Disposition: form-data; name="%s"\r\n\r\n'.encode()
    yield start % b"request" + request + b"\r\n" + start % b"input"
    try:
        yield from upload
    except Exception as error:
        failures.append(error)
        raise
    yield f"\r\n--{boundary}--\r\n".encode()
