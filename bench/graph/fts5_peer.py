"""Searches the lines of a gzip file in SQLite's FTS5.

Arguments: the file, then the queries. Prints a JSON list with an object for each query:
the nanoseconds that its ten best lines took, and the scores of the best 100, by line number.
The index is contentless and merged, FTS5's quickest form, and is opened anew before the first query.
"""
import gzip
import json
import os
import sqlite3
import sys
import time

SEARCH = "SELECT rowid, -bm25(docs) FROM docs WHERE docs MATCH ? ORDER BY bm25(docs) LIMIT ?"

if not os.path.exists("docs.sqlite"):
    db = sqlite3.connect("partial-docs.sqlite")
    db.executescript("DROP TABLE IF EXISTS docs; CREATE VIRTUAL TABLE docs USING fts5(text, content = '')")
    with db, gzip.open(sys.argv[1], "rt", encoding="utf-8") as lines:
        db.executemany("INSERT INTO docs(rowid, text) VALUES (?, ?)", (row for row in enumerate(lines, 1) if row[1].strip()))
        db.execute("INSERT INTO docs(docs) VALUES ('optimize')")
    db.close()
    os.rename("partial-docs.sqlite", "docs.sqlite")

db = sqlite3.connect("docs.sqlite")
db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA mmap_size = 2000000000; PRAGMA cache_size = -1000000")
matches = [" OR ".join(f'"{word}"' for word in query.split()) for query in sys.argv[2:]]
runs = []
for match in matches:
    start = time.perf_counter_ns()
    db.execute(SEARCH, (match, 10)).fetchall()
    runs.append({"Time": time.perf_counter_ns() - start})
for run, match in zip(runs, matches):
    run["Top"] = dict(db.execute(SEARCH, (match, 100)))
json.dump(runs, sys.stdout)
