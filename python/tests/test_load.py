import io
from collections import namedtuple

import pandas
import polars
import pyarrow
import pytest

import kgdb

AWKWARD = ["NA", "null", "007", "#tag", "a,b;c|d", 'tab\t"quote"', "line\nbreak", " spaced ", "source", "東京"]
PAIRS = {"compound": ["c1", "c2"], "disease": ["d1", "d2"]}
Pair = namedtuple("Pair", PAIRS)


@pytest.mark.parametrize(
    "data",
    [
        pandas.DataFrame(PAIRS),
        pandas.DataFrame(PAIRS).set_index("compound"),
        pandas.DataFrame(PAIRS, index=[7, 3]).astype("category"),
        pandas.DataFrame(zip(*PAIRS.values(), strict=True)),
        pandas.DataFrame(PAIRS)[["disease", "compound"]],
        pandas.DataFrame(PAIRS).to_numpy(),
        polars.DataFrame(PAIRS),
        pyarrow.table(PAIRS),
        [("c1", "d1"), ["c2", "d2"]],
        [Pair("c1", "d1"), Pair("c2", "d2")],
        [{"source": "c1", "target": "d1"}, {"target": "d2", "source": "c2"}],
        io.BytesIO(b"c1\td1\nc2\td2\n"),
    ],
)
def test_kinds_of_data(db, data):
    assert db.load(data, "INTO treats(compound, disease)").changed == 2
    assert db.query("FIND c, d WHERE treats(c, d) ORDER BY c").rows == [
        ("compound:c1", "disease:d1"),
        ("compound:c2", "disease:d2"),
    ]


def test_nothing_about_text_is_guessed(db):
    db.load(zip(AWKWARD, AWKWARD[::-1], strict=True), "INTO r")
    assert set(db.query("FIND a, b WHERE r(a, b)")) == set(zip(AWKWARD, AWKWARD[::-1], strict=True))


def test_chosen_columns_and_missing_values(db):
    frame = pandas.DataFrame(
        {
            "movie": ["m1", "m2"],
            "stars": [0.5, None],
            "user": pandas.array([2**60 + 1, 2], dtype="Int64"),
            "year": [2010, None],
            "at": pandas.to_datetime(["2020-01-02", None]),
        }
    )
    db.load(frame, "INTO rated WITH (source = user, target = movie, weight = $w, properties = (year, at))", w="stars")
    assert db.query("FIND u, ?w WHERE rated(u, _, ?w) ORDER BY u").rows == [("2", 1.0), (str(2**60 + 1), 0.5)]
    assert db.query("FIND y, t WHERE rated(_, _, year = y, at = t)").rows == [("2010", "2020-01-02T00:00:00")]


def test_records(db):
    frame = pandas.DataFrame({"id": ["p1", "p2"], "author": [["Ann", "Bo"], []], "text": ["volume rendering", None]})
    db.load(frame, "AS paper")
    assert db.query("FIND a WHERE author(p1, a) ORDER BY a").rows == [("author:Ann",), ("author:Bo",)]
    assert db.query("FIND p WHERE word(p, volume)").rows == [("paper:p1",)]


def test_hint_offers_clauses(db):
    with pytest.raises(kgdb.Error) as raised:
        db.load(pandas.DataFrame({"id": ["c1"], "name": ["tea"], "kind": ["drink"]}), "INTO name")
    assert (
        db.load(pandas.DataFrame({"id": ["c1"], "name": ["tea"]}), raised.value.hint.rpartition(": ")[2]).changed == 1
    )


def test_list_is_no_node(db):
    with pytest.raises(kgdb.Error, match="holds lists"):
        db.load(pandas.DataFrame({"source": ["c1"], "target": [["d1", "d2"]]}), "INTO r")


def test_no_rows(db):
    assert db.load([], "INTO r").changed == 0
    assert db.load(pandas.DataFrame(PAIRS)[:0], "INTO r").changed == 0


def test_read_joins_a_frame_with_the_graph(db):
    db.query("INSERT treats(c1, d1), treats(c2, d9)")
    text = "FIND c WHERE (READ '-') AS (c, d), treats(c, d)"
    assert db.read(pandas.DataFrame(PAIRS), text).rows == [("c1",)]
    assert db.read(pandas.Series([1.0, float("inf")], name="x"), "READ '-'").df().to_dict("list") == {"x": ["1", "inf"]}


def test_bad_row_is_placed_and_loads_nothing(db):
    rows = [("a", "b", 1), ("a", "c", "heavy")] + [("a", n, 1) for n in range(200_000)]
    with pytest.raises(kgdb.Error) as raised:
        db.load(rows, "INTO r")
    assert (raised.value.kind, raised.value.input_line) == ("bad_input", 2)
    with pytest.raises(kgdb.Error) as raised:
        db.load(rows, "INTO r WITH (wait = 3)")
    assert (raised.value.line, raised.value.column) == (1, 14)
    assert db.query("SHOW RELATIONS").rows == []


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ValueError, BrokenPipeError, FileNotFoundError])
def test_rows_that_fail_load_nothing(db, failure):
    def rows():
        yield from (("a", n) for n in range(30_000))
        raise failure

    with pytest.raises(failure):
        db.load(rows(), "INTO r")
    db.query("INSERT s(a, b)")
    assert [row[0] for row in db.query("SHOW RELATIONS")] == ["s"]


def test_rows_cannot_use_their_connection(db):
    with pytest.raises(kgdb.Error, match="same connection"):
        db.load(((n, len(db.query("SHOW TYPES"))) for n in range(3)), "INTO r")


@pytest.mark.parametrize("data", ["edges.tsv", io.StringIO("a\tb"), ["ab"], PAIRS, [("a", object())]])
def test_what_is_no_table_is_refused(db, data):
    with pytest.raises(TypeError):
        db.load(data, "INTO r")
