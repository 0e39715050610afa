"""Times a large result into a DataFrame, against the command line printing it. Both start kgdb anew.

go run ./generate -size 1000000 million.tsv && kgdb million.kgdb -c "LOAD 'million.tsv'"
PYTHONPATH=../python/src python python/frame.py million.kgdb
"""

import argparse
import statistics
import subprocess
import time

import pandas

import kgdb
from kgdb._process import find_program


def printed(file: str, text: str) -> None:
    subprocess.run([find_program(), file, "--read-only", "-c", text], stdout=subprocess.DEVNULL, check=True)


def framed(file: str, text: str) -> pandas.DataFrame:
    with kgdb.connect(file, read_only=True) as db:
        return db.query(text).df()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--query", default="FIND s, ?r, t WHERE ?r(s, t)")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    rows = len(framed(arguments.file, arguments.query))
    times = {printed: [], framed: []}
    for _ in range(arguments.rounds):
        for rival, taken in times.items():
            start = time.perf_counter()
            rival(arguments.file, arguments.query)
            taken.append(time.perf_counter() - start)
    theirs, ours = (statistics.median(taken) for taken in times.values())
    verdict = "met" if ours <= 2 * theirs else "MISSED"
    print(f"{rows:,} rows: {ours:.3f} s into a frame, {theirs:.3f} s printed: {ours / theirs:.2f}x (2x, {verdict})")


if __name__ == "__main__":
    main()
