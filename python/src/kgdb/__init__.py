"""A client for kgdb, the graph database that also predicts what its graph is missing.

    with kgdb.connect("kb.kgdb") as db:
        db.load(frame, "INTO treats(compound, disease)")
        db.query("RANK t WHERE treats($c, t)", c="aspirin").df()

The package knows nothing of the query language. It starts `kgdb serve` and speaks the protocol of docs/server.md.
"""

from ._connection import Connection, connect
from ._display import Progress
from ._errors import Error
from ._result import Report, Result

__all__ = ["Connection", "Error", "Progress", "Report", "Result", "connect"]
