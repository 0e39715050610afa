import datetime
import html
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pandas
import pytest

import kgdb


def stored(db):
    return [x for (x,) in db.query("FIND x WHERE r(_, x) ORDER BY x")]


def test_cells_keep_their_types(db):
    assert db.query("INSERT r(a, b), r(a, 007, 0.5), s(b, c)").changed == 3
    result = db.query("FIND x, ?w, length(x) AS n, y WHERE r(a, x, ?w), OPTIONAL s(x, y) ORDER BY x")
    assert result.columns == ["x", "w", "n", "y"]
    assert repr(result.rows) == "[('007', 0.5, 3, None), ('b', 1.0, 1, 'c')]"
    frame = result.df()
    assert frame["x"].tolist() == ["007", "b"]
    assert [frame[name].dtype.kind for name in ("w", "n")] == ["f", "i"]
    assert frame["y"].isna().tolist() == [True, False]


def test_empty_results(db):
    assert db.query("INSERT r(a, b)").df().shape == (0, 0)
    assert list(db.query("FIND x WHERE r(b, x)").df().columns) == ["x"]


def test_large_result_is_whole(db):
    db.load((("hub", n) for n in range(400)), "INTO n")
    frame = db.query("FIND a, b WHERE n(hub, a), n(hub, b)").df()
    assert len(frame) == len(frame.drop_duplicates()) == 400 * 400


@pytest.mark.parametrize(
    "columns",
    [
        "a, b, ?w, ?w / 3, length(b), d",  # which Arrow reads
        "a, b, coalesce(d, length(b))",  # where text and numbers mix
        "a, b, length(d)",
    ],
)
@pytest.mark.parametrize("has_arrow", [True, False])
def test_large_frame_equals_its_rows(db, columns, has_arrow, monkeypatch):
    monkeypatch.setattr("kgdb._batches._has_arrow", lambda: has_arrow)
    db.load((("hub", f"2020-01-01T00:{n // 60:02}:{n % 60:02}") for n in range(200)), "INTO n")
    db.query("INSERT dated('2020-01-01T00:03:19', 'é\n'), dated('2020-01-01T00:03:18', '2021-01-01')")
    result = db.query(f"FIND {columns} WHERE n(hub, a), n(hub, b, ?w), OPTIONAL dated(a, d) ORDER BY a, b")
    assert len(result) == 200 * 200
    pandas.testing.assert_frame_equal(result.df(), pandas.DataFrame(result.rows, columns=result.columns))


@pytest.mark.parametrize(
    ("value", "node"),
    [
        ('it\'s "x"); DELETE NODE a;\n\u2028東京', 'it\'s "x"); DELETE NODE a;\n\u2028東京'),
        (10**30, str(10**30)),
        (numpy.int64(7), "7"),
        (numpy.float32(2010), "2010"),
        (datetime.date(2020, 1, 2), "2020-01-02"),
        (numpy.datetime64("2020-01-02T03:04:05", "ns"), "2020-01-02T03:04:05"),
        (datetime.datetime.fromisoformat("2020-01-02T03:00:00+02:00"), "2020-01-02T01:00:00Z"),
    ],
)
def test_parameters_are_values(db, value, node):
    db.query("INSERT r(a, $1), r(a, $text)", value, text=value)
    assert stored(db) == [node]


def test_list_parameters(db):
    db.query("INSERT r(a, 1), r(a, 2), r(a, 3)")
    for xs in ([1, 3], {1, 3}, numpy.array([1.0, 3.0, numpy.nan]), range(1, 4, 2), pandas.Series([1, 3])):
        assert db.query("FIND x WHERE r(a, x), x IN ($xs) ORDER BY x", xs=xs).rows == [("1",), ("3",)]


@pytest.mark.parametrize("missing", [None, float("nan"), numpy.float32("nan"), pandas.NA, pandas.NaT])
def test_missing_parameter_is_null(db, missing):
    assert db.query("INSERT r(a, b), r(a, $1)", missing).changed == 1


def test_errors_keep_kind_and_place(db):
    db.query("INSERT likes(a, b)")
    with pytest.raises(kgdb.Error) as raised:
        db.query("SHOW TYPES;\nFIND x WHERE lkes(a, x)")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.line, error.column) == ("not_found", 2, 14)
    assert str(error) == "2:14: unknown relation lkes; did you mean likes?"
    with pytest.raises(kgdb.Error, match="longer than"):
        db.query("INSERT likes(a, $1)", "x" * (17 << 20))
    assert len(db.query("SHOW RELATIONS")) == 1


def test_transactions(db):
    with db.transaction():
        db.query("INSERT r(a, kept)")
        db.load([("a", "r", "loaded")])
        with pytest.raises(kgdb.Error):
            db.query("FIND")
        assert db.in_transaction

    def fail():
        with db.transaction():
            db.query("INSERT r(a, lost)")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    db.query("BEGIN; INSERT r(a, undone)")
    db.query("ROLLBACK")
    assert not db.in_transaction
    assert stored(db) == ["kept", "loaded"]


def test_threads_take_turns(db):
    def add(n):
        with db.transaction():
            db.query("INSERT r($1, $2)", f"s{n}", n)
        return db.query("FIND x WHERE r($1, x)", f"s{n}").rows

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(add, range(24))) == [[(str(n),)] for n in range(24)]


def test_files_are_those_of_the_current_directory(db):
    Path("edges.tsv").write_text("a\tr\tb\n")
    assert db.query("LOAD $1", Path("edges.tsv")).changed == 1
    assert len(db.query("READ $1", Path("edges.tsv").absolute())) == 1
    with pytest.raises(kgdb.Error, match="dir=") as raised:
        db.query("EXPORT TO '../out.jsonl'")
    assert raised.value.kind == "denied"


def test_failures_to_open():
    with kgdb.connect("-odd name.kgdb"), pytest.raises(kgdb.Error, match="other options") as raised:
        kgdb.connect("-odd name.kgdb", threads=1)
    assert raised.value.kind == "locked"
    with kgdb.connect("-odd name.kgdb", read_only=True) as db, pytest.raises(kgdb.Error) as raised:
        db.query("INSERT r(a, b)")
    assert raised.value.kind == "read_only"
    with pytest.raises(kgdb.Error, match="closed"):
        db.query("SHOW TYPES")
    with pytest.raises(kgdb.Error, match="write a size"):
        kgdb.connect(memory="much")


def test_connections_share_a_file():
    first = kgdb.connect("test.kgdb")
    first.query("INSERT r(a, kept); COMPACT; BEGIN; INSERT r(a, lost)")
    with kgdb.connect(Path("test.kgdb").absolute()) as second:
        assert stored(second) == ["kept"]
        first.close()
        second.query("INSERT r(a, later)")
    with kgdb.connect("test.kgdb", read_only=True) as third:
        assert stored(third) == ["kept", "later"]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_deleted_file_is_not_shared():
    with kgdb.connect("test.kgdb") as old:
        old.query("INSERT r(a, old)")
        os.remove("test.kgdb")
        with kgdb.connect("test.kgdb") as new:
            new.query("INSERT r(a, new)")
            assert stored(new) == ["new"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_close_cancels_another_threads_statement(db):
    os.mkfifo("pipe.tsv")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(db.query, "READ 'pipe.tsv'")
        with open("pipe.tsv", "w"):  # which opens once the statement runs
            db.close()
        with pytest.raises(kgdb.Error, match="connection is closed"):
            running.result()


def test_no_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(kgdb.Error, match="no kgdb program"):
        kgdb.connect()


def test_url():
    command = ["kgdb", "serve", "--listen=127.0.0.1:0", "--child"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env={**os.environ, "KGDB_TOKEN": "secret"}, **pipes) as server:
        url = server.stdout.readline().strip()
        with pytest.raises(kgdb.Error) as raised:
            kgdb.connect(url, token="wrong")
        assert raised.value.kind == "unauthorized"
        with pytest.raises(kgdb.Error, match="server's to choose"):
            kgdb.connect(url, read_only=True)
        with kgdb.connect(url, token="secret") as db:
            db.query("INSERT r(a, kept); BEGIN; INSERT r(a, lost)")
        db = kgdb.connect(url, token="secret")
        db.query("INSERT r(a, later)")
        assert stored(db) == ["kept", "later"]
    with pytest.raises(kgdb.Error, match="no answer"):
        stored(db)


def test_notices_and_progress(demo, capsys):
    reports = []
    with kgdb.connect(demo, on_progress=reports.append) as db:
        db.query("RANK t WHERE BornIn(Charlotte, t)")
    assert "notice: " in capsys.readouterr().err
    assert "BornIn" in str(reports[0])


def test_progress_is_drawn_and_erased(demo, capsys, monkeypatch):
    monkeypatch.setattr("kgdb._display._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("kgdb._display._is_watched", lambda: True)
    with kgdb.connect(demo) as db:
        db.query("CREATE MODEL m USING PRA FOR IsA")
    drawn = capsys.readouterr().err
    assert drawn.startswith("\rtraining")
    assert drawn.endswith(" \r")


def test_stored_text_stays_text_on_display(db):
    text = "<script>\x1b[2J"
    db.query("CREATE RELATION name(_, text) LABEL; INSERT r(a, b), name(b, $1)", text)
    assert stored(db) == ["b"]
    result = db.labelled("FIND x WHERE r(a, x)")
    assert result.rows == [(f"{text} (b)",)]
    assert repr(result) == "x\n<script>\\x1b[2J (b)\n1 row"
    assert "<td>&lt;script&gt;\\x1b[2J (b)</td>" in result._repr_html_()


def test_display_is_bounded(db):
    assert "1,000 edges added" in repr(db.load(("a", "r", n) for n in range(1000)))
    assert db.query("FIND x WHERE r(a, x)")._repr_html_().count("<td>") == 20


def test_report(demo):
    with kgdb.connect(demo, quiet=True) as db:
        db.query("CREATE MODEL kinds USING PRA FOR IsA")
        report = db.report("kinds")
    assert "HasFather" in report.html
    assert f'sandbox srcdoc="{html.escape(report.html)}"' in report._repr_html_()
    assert os.listdir() == [demo]
