"""The C programs of these tests. They are built on the host, since the VM is far slower."""

import os
from pathlib import Path

import pytest

from support import BUILD, IN_RIG, LIBRARY, ROOT, run
from support.installation import C11, C99, WARNINGS

HERE = Path(__file__).parent
PROGRAMS = BUILD / "rig-programs" / os.environ["RIG_BLUEZ"]


def _build(name, compiler, *sources):
    library = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    run(*compiler, *WARNINGS, f"-I{ROOT}/include", "-o", PROGRAMS / name, *sources, *library)


def pytest_collection_finish():
    """Tests/rig/pytest collects on the host before it boots."""
    if not IN_RIG:
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        checks = ROOT / "Tests" / "c"
        _build("heart_rate", C99, ROOT / "Examples" / "heart_rate.c")
        _build("cases", C11, f"-I{checks}", HERE / "cases.c", checks / "check.c", checks / "host.c")


@pytest.fixture
def programs():
    return PROGRAMS
