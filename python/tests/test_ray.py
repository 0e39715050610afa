"""Runs on a cluster of two Ray nodes in this machine."""

import contextlib
import os
import random
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import pytest
from local_cluster import local_cluster

import kgdb

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds a worker through /proc")

PREDICT = "PREDICT * USING {} WITH (top = 2) LIMIT ALL"


@pytest.fixture(scope="module")
def distributed():
    with local_cluster(nodes=2):
        import kgdb.ray

        yield kgdb.ray


def company(people):
    """Returns training and test edges: people work in their team's city, and speak its language."""
    chance = random.Random(1)
    teams = people // 10
    edges = [(f"team{t}", "located in", f"city{t % 12}") for t in range(teams)]
    edges += [(f"city{c}", "language", f"language{c % 5}") for c in range(12)]
    for p in range(people):
        t = chance.randrange(teams)
        edges += [(f"p{p}", "member", f"team{t}"), (f"p{p}", "works in", f"city{t % 12}")]
        edges += [(f"p{p}", "speaks", f"language{t % 12 % 5}")]
    chance.shuffle(edges)
    test = [edge for edge in edges[: people // 2] if edge[1] in ("works in", "speaks")]
    return sorted(set(edges) - set(test)), test


@pytest.fixture
def graph():
    train, test = company(300)
    Path("test.tsv").write_text("".join("\t".join(edge) + "\n" for edge in test))
    with kgdb.connect("graph.kgdb") as db:
        db.load(train)
        db.query(
            "INSERT rare(p1, p2); CREATE RELATION name(_, text) LABEL; INSERT name(p1, A), name(p2, B), name(p3, C)"
        )
    return "graph.kgdb"


def on_one_machine(file, groups):
    """Returns the predictions of the same groups, trained in turn."""
    with kgdb.connect(file, quiet=True) as db:
        parts = [f"{number}.kgm" for number in range(len(groups))]
        for group, part in zip(groups, parts, strict=True):
            targets = ", ".join(f'"{name}"' for name in group)
            db.query(f"CREATE OR REPLACE MODEL part USING PRA FOR {targets} WITH (seed = 2)")
            db.query("EXPORT MODEL part TO $1", part)
        db.query("IMPORT MODEL alone FROM $1", parts)
        return sorted(db.query(PREDICT.format("alone")))


def read(files):
    return sorted(pandas.read_parquet(files).itertuples(index=False, name=None))


def mrr(db, model):
    return db.query(f"EVALUATE {model} ON 'test.tsv'").df().set_index("relation")["mrr"].to_dict()


def test_equals_one_machine(distributed, graph):
    with distributed.Database(graph, memory="1GB") as shared:
        groups = shared.groups()
        assert len(groups) == 2
        assert sorted(groups[0] + groups[1]) == ["language", "located in", "member", "speaks", "works in"]
        shared.train("m", seed=2)
        files = shared.predict("m", "predictions", shards=3, top=2)
    assert sorted(Path("predictions").iterdir()) == files
    assert len(read(files)) > 100
    assert read(files) == on_one_machine(graph, groups)
    with kgdb.connect(graph, quiet=True) as db:
        assert sorted(db.query(PREDICT.format("m"))) == read(files)
        db.query("CREATE MODEL whole USING PRA FOR * WITH (seed = 2)")
        assert mrr(db, "m") == pytest.approx(mrr(db, "whole"), abs=0.005)


def running_task(scratch):
    """Returns the process ids of a kgdb that runs in this job's scratch folder, and of its Ray worker."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.fsencode(scratch) in (process / "cmdline").read_bytes():
                parent = (process / "stat").read_text().rpartition(")")[2].split()[1]
                return {"kgdb": int(process.name), "worker": int(parent)}
    return None


def killing(victim, shared, work):
    """Does the work, and kills one of its processes."""
    with ThreadPoolExecutor(1) as background:
        running = background.submit(work)
        while not (task := running_task(shared._scratch)):
            assert not running.done(), running.exception() or "no task was caught"
            time.sleep(0.002)
        assert b"ray::" in Path(f"/proc/{task['worker']}/cmdline").read_bytes()
        os.kill(task[victim], signal.SIGKILL)
        return running.result()


@pytest.mark.parametrize("victim", ["worker", "kgdb"])
def test_survives_a_killed_process(distributed, graph, victim):
    with distributed.Database(graph) as shared:
        groups = shared.groups(3)
        killing(victim, shared, lambda: shared.train("m", groups, seed=2))
        files = killing(victim, shared, lambda: shared.predict("m", "out", shards=4, top=2))
    assert not Path(tempfile.gettempdir(), shared._scratch).exists()
    assert read(files) == on_one_machine(graph, groups)


def test_failure_changes_nothing(distributed, graph):
    with distributed.Database(graph) as shared:
        with pytest.raises(kgdb.Error, match="did you mean speaks") as raised:
            shared.train("m", [["member"], ["speeks"]])
        assert raised.value.kind == "not_found"
        shared.train("walker", [["speaks"]], method="RWR")
        with pytest.raises(kgdb.Error, match="speeks"):
            shared.predict("walker", "out", relation="speeks", top=1)
        with pytest.raises(kgdb.Error, match="top or min_score"):
            shared.predict("walker", "out")
        assert len(read(shared.predict("walker", "out", relation="speaks", top=1))) > 0
        with pytest.raises(kgdb.Error, match="already exists"):
            shared.predict("walker", "out", top=1)
    assert sorted(os.listdir()) == [graph, "out", "test.tsv"]
    with kgdb.connect(graph) as db:
        assert [row[0] for row in db.query("SHOW MODELS")] == ["walker"]
