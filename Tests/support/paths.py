"""Where the things under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SWIFT_PRODUCTS = ROOT / ".build" / "tests-plain" / "debug"
BINDINGS = ROOT / "bindings" / "python"
LIBRARY = Path(os.environ.get("NIGH_LIBRARY") or BUILD / "lib" / "libnigh.so.0").absolute()

# The VM of Tests/rig, which has no network device, keeps its own files here.
RIG = Path("/run/rig")
IN_RIG = (RIG / "plugs").is_socket()
