"""The C programs of these tests. They are built on the host, since the VM is far slower."""

import os
import re
from pathlib import Path

import pytest

from support import BUILD, IN_RIG, LIBRARY, ROOT, run
from support.installation import C11, C99, WARNINGS

HERE = Path(__file__).parent
PROGRAMS = BUILD / "rig-programs" / os.environ["RIG_BLUEZ"]


def listing(language, word):
    """The block of code in a language's guide that has `word` in it."""
    guide = (ROOT / "docs" / f"{language}.md").read_text()
    [found] = (each for each in re.findall(rf"(?s)```{language}\n(.*?)```", guide) if word in each)
    return found


def _build(name, compiler, *sources):
    library = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    run(*compiler, *WARNINGS, f"-I{ROOT}/include", "-o", PROGRAMS / name, *sources, *library)


def pytest_collection_finish():
    """Tests/rig/pytest collects on the host before it boots."""
    if not IN_RIG:
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        checks = ROOT / "Tests" / "c"
        _build("heart_rate", C99, ROOT / "Examples" / "heart_rate.c")
        (PROGRAMS / "guide.c").write_text(listing("c", "2A19"))
        _build("guide", C99, PROGRAMS / "guide.c", HERE / "guide_main.c")
        _build("cases", C11, f"-I{checks}", HERE / "cases.c", checks / "check.c", checks / "host.c")


@pytest.fixture
def programs():
    return PROGRAMS
