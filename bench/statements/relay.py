"""Runs each line of standard input, a statement with its parameters, on the server at the URL given."""

import json
import sys
import time

import kgdb

with kgdb.connect(sys.argv[1], quiet=True) as db:
    for line in sys.stdin:
        text, params = json.loads(line)
        start = time.process_time_ns()
        rows, failure = 0, ""
        try:
            rows = len(db.query(text, **params).rows)
        except kgdb.Error as error:
            failure = str(error)
        print(json.dumps({"Rows": rows, "Used": time.process_time_ns() - start, "Error": failure}), flush=True)
