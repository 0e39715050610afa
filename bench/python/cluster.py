"""Compares two Ray nodes of one core each with one process of two threads: training every relation, and PREDICT *.

PYTHONPATH=../python/src:../python/tests python python/cluster.py DIR/kinship
"""

import argparse
import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from local_cluster import local_cluster

import kgdb


def processor_seconds() -> float:
    """Sums this process and all below it, which are Ray's and kgdb's. One that has ended counts in its parent."""
    seconds = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


@contextlib.contextmanager
def timed(work: str) -> Iterator[None]:
    start = time.perf_counter()
    used = processor_seconds()
    yield
    print(f"{work}: {time.perf_counter() - start:.1f} s, {processor_seconds() - used:.1f} s of processor", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds train.*, valid.* and test.*")
    parser.add_argument("--groups", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--predict", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    train, valid, test = (next(arguments.data.glob(f"{split}.*")).name for split in ("train", "valid", "test"))
    with tempfile.TemporaryDirectory() as work:
        file = Path(work, "graph.kgdb")
        with kgdb.connect(file, dir=arguments.data) as db:
            db.query("LOAD $1", train)
        with local_cluster(nodes=2):
            from kgdb.ray import Database

            with timed("Ray, shipping the backup"):
                shared = Database(file)
            with shared:
                with timed(f"Ray, training {arguments.groups} groups"):
                    shared.train("joined", arguments.groups, seed=arguments.seed)
                if arguments.predict:
                    with timed("Ray, predicting"):
                        shared.predict("joined", Path(work, "shards"), top=1)
        with kgdb.connect(file, dir=work, threads=2) as db:
            with timed("one process, training"):
                db.query("CREATE MODEL whole USING PRA FOR * WITH (seed = $1)", arguments.seed)
            if arguments.predict:
                with timed("one process, predicting"):
                    db.query("EXPORT (PREDICT * USING whole WITH (top = 1) LIMIT ALL) TO 'whole.parquet'")
        with kgdb.connect(file, dir=arguments.data) as db:
            for model in ("joined", "whole"):
                table = db.query(f"EVALUATE {model} ON $1 WITH (known = $2)", test, valid).df()
                print(f"MRR of the {model} model: {table.set_index('relation')['mrr']['all']:.4f}")


if __name__ == "__main__":
    main()
