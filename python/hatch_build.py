"""Puts the kgdb program into the wheel.

scripts/package.sh sets KGDB_BINARY to the program, KGDB_PLATFORM to the wheel's platform tag and KGDB_VERSION to what
`git describe` prints. Without them the wheel is pure Python, and runs the kgdb on PATH.
"""

import os
import re
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class Version(MetadataHookInterface):
    """Takes the version from a release's tag. Any other build is a local version of the last release."""

    def update(self, metadata: dict[str, Any]) -> None:
        described = os.environ.get("KGDB_VERSION", "")
        release = re.match(r"v(\d+\.\d+\.\d+)", described)
        local = ".".join(re.findall(r"[0-9A-Za-z]+", described[release.end() if release else 0 :]))
        metadata["version"] = (release[1] if release else "0") + (f"+{local}" if local else "")


class Binary(BuildHookInterface[BuilderConfig]):
    """Adds the program and the licence, and tags the wheel for the program's platform."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if binary := os.environ.get("KGDB_BINARY"):
            build_data["force_include"][binary] = f"kgdb/bin/{Path(binary).name}"
            build_data["extra_metadata"][str(Path(self.root).parent / "LICENSE")] = "LICENSE"
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{os.environ['KGDB_PLATFORM']}"
