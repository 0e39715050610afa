import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

HEADLINE_QUERIES = """
import shutil, kgdb
assert shutil.which("kgdb") is None and "site-packages" in kgdb.__file__
with kgdb.connect("demo.kgdb") as db:
    print(db.query("RANK t WHERE IsA($who, t)", who="Charlotte").rows[0][0])
    print(db.query("TOPICS OF protein YAL001C").rows[0])
"""


def output(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="the packaging script needs a Unix shell")
def test_wheel_runs_in_a_clean_environment(root, demo):
    target = "/".join(output("go", "env", "GOOS", "GOARCH").split())
    output(root / "scripts" / "package.sh", "--wheels", "dist", env={**os.environ, "KGDB_TARGETS": target})
    [wheel] = Path("dist").glob("*.whl")
    assert wheel.name in Path("dist/SHA256SUMS").read_text()

    venv.create("clean", symlinks=True)
    clean = Path("clean/bin/python").absolute()
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", clean]
    output(*pip, "install", "--no-index", wheel, env={})
    shutil.rmtree("dist")
    answer, topic = output(clean, "-c", HEADLINE_QUERIES, env={"PATH": ""}).splitlines()
    assert answer == "writer"
    assert "transcription" in topic
