"""Trains and predicts on a Ray cluster.

Groups of relations can be trained apart, and sources are asked independently, so both are Ray tasks. A backup of the
database goes into Ray's object store, which copies it to each node once. A task runs kgdb on a scratch copy of it and
returns a file. It has no other effect and its result depends on no timing, so Ray may run it again if a worker dies.
"""

from __future__ import annotations

import contextlib
import heapq
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from . import Error, Result, connect

__all__ = ["Database"]

# Ray holds an object in memory whole, so a file travels in pieces.
_PIECE_BYTES = 32 << 20

_LEAST_EDGES = 3

# Training samples its questions, so a relation's time grows with its edges only up to about this many.
_COSTLY_EDGES = 6000

_Pieces = list["ray.ObjectRef[bytes]"]


class Database:
    """A database file, held until closed, whose graph is shared with the cluster that `ray.init` has joined.

    Each task gets `cpus` cores, by default all those of the smallest node, since each holds the whole graph in memory.
    `memory` is the limit of each task's kgdb, such as "32GB".
    """

    def __init__(self, file: str | PathLike[str], *, cpus: int | None = None, memory: str | None = None) -> None:
        if not ray.is_initialized():
            raise Error("invalid", "there is no Ray cluster", "call ray.init first")
        if not Path(file).is_file():
            raise Error("not_found", f"there is no database {file}")
        cores = [int(node["Resources"].get("CPU", 0)) for node in _nodes()]
        self._cpus = cpus or min((count for count in cores if count), default=1)
        self._slots = max(sum(count // self._cpus for count in cores), 1)
        self._memory = memory
        self._scratch = f"kgdb-ray-{secrets.token_hex(8)}"
        with contextlib.ExitStack() as held:
            self._dir = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="kgdb-")))
            self._db = held.enter_context(connect(file, dir=self._dir, memory=memory))
            self._db.query("BACKUP TO 'graph.kgdb'")
            self._graph = _ship(self._dir / "graph.kgdb")
            held.callback(_remove_everywhere, self._scratch)
            self._held = held.pop_all()

    def groups(self, count: int | None = None) -> list[list[str]]:
        """Cuts the relations into groups of about equal training time: by default, one for each task that can run."""
        listed = self._db.query("SHOW RELATIONS")
        rows = [dict(zip(listed.columns, row, strict=True)) for row in listed]
        costs = {row["relation"]: min(row["edges"], _COSTLY_EDGES) for row in rows if _is_learnable(row)}
        return _balance(costs, count or self._slots)

    def train(
        self, model: str, groups: int | Sequence[Sequence[str]] | None = None, *, method: str = "PRA", **options: object
    ) -> Result:
        """Trains each group of relations in a task, and stores the joined model, replacing any of that name.

        `groups` is a number for `self.groups`, or the lists of relations. `options` are those of WITH.
        """
        if groups is None or isinstance(groups, int):
            groups = self.groups(groups)
        statements = [
            f"CREATE OR REPLACE MODEL part USING {_quote(method)} FOR {', '.join(map(_quote, group))} {_with(options)};"
            "EXPORT MODEL part TO 'result.kgm'"
            for group in groups
        ]
        tasks = [self._task(text, options, {}, "result.kgm") for text in statements]
        parts = [f"part-{number}.kgm" for number in range(len(tasks))]
        _gather(tasks, [self._dir / part for part in parts])
        return self._db.query(f"IMPORT MODEL {_quote(model)} FROM $parts WITH (overwrite = true)", parts=parts)

    def predict(
        self,
        model: str,
        folder: str | PathLike[str],
        *,
        relation: str | None = None,
        shards: int | None = None,
        **options: object,
    ) -> list[Path]:
        """Runs PREDICT for a relation, or else for all, into a Parquet file for each shard, and returns those.

        The folder must be new, and appears whole or not at all. `options` are those of WITH. There is no LIMIT, so
        give `top` or `min_score`.
        """
        folder = Path(folder)
        if folder.exists():
            raise Error("exists", f"{folder} already exists", "name a new folder")
        if not options.keys() & {"top", "min_score"}:
            raise Error("invalid", "nothing bounds the predictions", "give top or min_score")
        self._db.query(f"EXPORT MODEL {_quote(model)} TO 'model.kgm'")
        files = {"model.kgm": _ship(self._dir / "model.kgm")}
        shards = shards or self._slots
        target = "*" if relation is None else _quote(relation)
        tasks = []
        for shard in range(1, shards + 1):
            params = {**options, "shard": shard, "shards": shards}
            text = (
                "IMPORT MODEL joined FROM 'model.kgm' WITH (overwrite = true);"
                f"EXPORT (PREDICT {target} USING joined {_with(params)} LIMIT ALL) TO 'result.parquet'"
            )
            tasks.append(self._task(text, params, files, "result.parquet"))
        names = [f"part-{shard:05}.parquet" for shard in range(1, shards + 1)]
        with tempfile.TemporaryDirectory(prefix=".kgdb-", dir=folder.parent) as parent:
            draft = Path(parent, "draft")
            draft.mkdir(mode=0o700)
            _gather(tasks, [draft / name for name in names])
            draft.rename(folder)
        return [folder / name for name in names]

    def close(self) -> None:
        """Closes the file, and frees the backup and what killed workers have left."""
        self._graph = []
        self._held.close()

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _task(self, text: str, params: Mapping[str, object], files: Mapping[str, _Pieces], result: str) -> _Task:
        files = {"graph.kgdb": self._graph, **files}
        return _Task(text, params, files, result, self._cpus, self._memory, self._scratch)


@dataclass(frozen=True)
class _Task:
    """Statements to run on graph.kgdb, in a scratch folder of these files, where they write the file `result`."""

    text: str
    params: Mapping[str, object]
    files: Mapping[str, _Pieces]
    result: str
    cpus: int
    memory: str | None
    scratch: str

    def run(self) -> bytes:
        scratch = Path(tempfile.gettempdir(), self.scratch)
        scratch.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            for name, pieces in self.files.items():
                with Path(folder, name).open("wb") as file:
                    for piece in pieces:
                        file.write(ray.get(piece))
            with connect(Path(folder, "graph.kgdb"), dir=folder, threads=self.cpus, memory=self.memory) as db:
                db.query(self.text, **self.params)
            return Path(folder, self.result).read_bytes()


@ray.remote
def _run(task: _Task) -> bytes | Error:
    """Returns a statement's error, which would only recur. It raises the death of kgdb, so that Ray tries again."""
    try:
        return task.run()
    except Error as error:
        if error.kind in ("closed", "system"):
            raise
        return error


def _gather(tasks: Sequence[_Task], paths: Sequence[Path]) -> None:
    """Runs the tasks, and writes each result to its path as it comes. A failure or Ctrl-C cancels the rest."""
    pending = {
        _run.options(num_cpus=task.cpus, retry_exceptions=True).remote(task): path
        for task, path in zip(tasks, paths, strict=True)
    }
    try:
        while pending:
            [done], _ = ray.wait(list(pending))
            result = ray.get(done)
            if isinstance(result, Error):
                result.line = result.column = 0  # The caller never saw the statement.
                raise result
            pending.pop(done).write_bytes(result)
    finally:
        for unfinished in pending:
            ray.cancel(unfinished)


def _ship(path: Path) -> _Pieces:
    """Moves a file into the object store."""
    with path.open("rb") as file:
        pieces = [ray.put(piece) for piece in iter(lambda: file.read(_PIECE_BYTES), b"")]
    path.unlink()
    return pieces


@ray.remote(num_cpus=0)
def _remove(scratch: str) -> None:
    shutil.rmtree(Path(tempfile.gettempdir(), scratch), ignore_errors=True)


def _remove_everywhere(scratch: str) -> None:
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in _nodes()]
    ray.get([_remove.options(scheduling_strategy=place).remote(scratch) for place in places])


def _nodes() -> Iterator[Mapping[str, Any]]:
    return (node for node in ray.nodes() if node["Alive"])


def _is_learnable(relation: Mapping[str, Any]) -> bool:
    """Leaves out what FOR * does: prose, stored guesses, and relations with too few edges."""
    is_prose = "text" in (relation["source"], relation["target"])
    return not is_prose and not relation["guess"] and relation["edges"] >= _LEAST_EDGES


def _balance(sizes: Mapping[str, int], count: int) -> list[list[str]]:
    """Gives each relation, the largest first, to the group that is smallest so far (Graham's LPT rule)."""
    groups: list[list[str]] = [[] for _ in range(min(count, len(sizes)))]
    loads = [(0, number) for number in range(len(groups))]
    for name in sorted(sizes, key=lambda name: (-sizes[name], name)):
        load, number = loads[0]
        groups[number].append(name)
        heapq.heapreplace(loads, (load + sizes[name], number))
    return groups


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _with(options: Mapping[str, object]) -> str:
    """Returns a WITH clause that takes each option from the parameter of its name."""
    return f"WITH ({', '.join(f'{name} = ${name}' for name in options)})" if options else ""
