"""The server ends with its Python, however that ends. It has ended when its file can be opened."""

import os
import signal
import sys
import time

import pytest

import kgdb

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups and fork")

OPEN = """
import os, sys, kgdb
db = kgdb.connect("test.kgdb")
db.query("INSERT r(a, kept); BEGIN; INSERT r(a, lost)")
"""


def stored_once_free():
    for _ in range(60):
        try:
            with kgdb.connect("test.kgdb") as db:
                return db.query("FIND x WHERE r(a, x)").rows
        except kgdb.Error as error:
            if error.kind != "locked":
                raise
            time.sleep(0.5)
    pytest.fail("the server still holds the file")


@pytest.mark.parametrize("ending", ["", "os._exit(0)", "os.kill(os.getpid(), 9)", "del db; print(); input()"])
def test_server_ends_with_its_parent(python, ending):
    python(OPEN + ending).stdout.readline()
    assert stored_once_free() == [("kept",)]


def test_forked_child_neither_uses_nor_holds_the_server(python):
    parent = python(
        OPEN
        + """
if os.fork() == 0:
    try:
        db.query("COMMIT")
    except kgdb.Error as error:
        print(error.kind)
    sys.stdin.read()
else:
    os.kill(os.getpid(), 9)
"""
    )
    assert parent.stdout.readline() == "closed\n"
    assert stored_once_free() == [("kept",)]


def test_ctrl_c_cancels_only_the_statement(python):
    os.mkfifo("pipe.tsv")
    parent = python(
        OPEN
        + """
try:
    db.query("FIND count(*) WHERE (READ 'pipe.tsv') AS (?x)")
except KeyboardInterrupt:
    db.query("DELETE r(a, lost); INSERT r(a, later); COMMIT")
"""
    )
    with open("pipe.tsv", "w"):  # which opens once the statement runs
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.wait(60) == 0
    assert sorted(stored_once_free()) == [("kept",), ("later",)]
