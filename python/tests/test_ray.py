"""Runs on a cluster of two Ray nodes in this machine."""

import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

import pandas
import pytest
from local_cluster import local_cluster

import kgdb

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix shell")

PREDICT = "PREDICT * USING {} WITH (top = 2) LIMIT ALL"

# Stands in for kgdb. The one task that removes a folder of the name "worker" or "kgdb" loses that process.
TRAPPED = """#!/bin/sh
case "$*" in *kgdb-ray-*)
    if rmdir "{traps}/worker" 2>/dev/null; then kill -9 $PPID; fi
    if rmdir "{traps}/kgdb" 2>/dev/null; then kill -9 $$; fi
esac
exec "{program}" "$@"
"""


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    traps = tmp_path_factory.mktemp("traps")
    script = tmp_path_factory.mktemp("trapped") / "kgdb"
    script.write_text(TRAPPED.format(traps=traps, program=shutil.which("kgdb")))
    script.chmod(0o700)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(script.parent), prepend=os.pathsep)
        yield traps


@pytest.fixture(scope="module")
def distributed(traps):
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
        db.query("INSERT about(text:A, p1), about(text:B, p2), about(text:C, p3)")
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


@pytest.mark.parametrize("victim", ["worker", "kgdb"])
def test_survives_a_killed_process(distributed, traps, graph, victim):
    trap = traps / victim
    with distributed.Database(graph) as shared:
        groups = shared.groups(3)
        trap.mkdir()
        shared.train("m", groups, seed=2)
        trap.mkdir()  # which fails unless a task has sprung the last
        files = shared.predict("m", "out", shards=4, top=2)
    assert not trap.exists()
    assert not Path(tempfile.gettempdir(), shared._scratch).exists()
    assert read(files) == on_one_machine(graph, groups)


def test_large_relations_count_alike(distributed):
    with kgdb.connect("skewed.kgdb") as db:
        sizes = {"a": 24_000, "b": 7000, "c": 7000, "d": 7000}
        db.load(("hub", name, n) for name, size in sizes.items() for n in range(size))
    with distributed.Database("skewed.kgdb") as shared:
        assert shared.groups(2) == [["a", "c"], ["b", "d"]]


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
