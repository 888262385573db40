"""What `make install` leaves: the files, the header, and the library's surface."""

import os
import re
from pathlib import Path

import pytest

from support import LIBRARY, ROOT, Installation, run
from support.installation import C99, make, toolchain

HEADER = (ROOT / "include" / "nigh.h").read_text()
VERSION = ".".join(re.findall(r"#define NIGH_VERSION_\w+ (\d+)", HEADER))
FUNCTIONS = set(re.findall(r"^(?!typedef)\w[\w *]*?\b(nigh_\w+)\(", HEADER, re.MULTILINE))
PRINT_VERSION = """
#include <nigh.h>
#include <nigh.h>
#include <stdio.h>
int main(void) { return puts(nigh_version()) < 0; }
"""


def files_under(directory):
    found = (path for path in directory.rglob("*") if not path.is_dir())
    return {str(path.relative_to(directory)): path for path in found}


def symbols(*options):
    lines = run("nm", "--dynamic", *options, LIBRARY).splitlines()
    return {line.split()[-1] for line in lines}


def test_a_staged_install_and_its_removal(tmp_path):
    places = {"DESTDIR": tmp_path, "PREFIX": "/usr", "LIBDIR": "/usr/lib/triplet"}
    make("install", **places)
    make("install", **places)
    files = files_under(tmp_path)
    assert {name: os.readlink(path) for name, path in files.items() if path.is_symlink()} == {
        "usr/lib/triplet/libnigh.so": "libnigh.so.0",
        "usr/lib/triplet/libnigh.so.0": f"libnigh.so.{VERSION}",
    }
    modes = {name: path.stat().st_mode & 0o777 for name, path in files.items()}
    assert {name: mode for name, mode in modes.items() if not files[name].is_symlink()} == {
        "usr/include/nigh.h": 0o644,
        f"usr/lib/triplet/libnigh.so.{VERSION}": 0o755,
        "usr/lib/triplet/pkgconfig/nigh.pc": 0o644,
        "usr/lib/triplet/cmake/nigh/nighConfig.cmake": 0o644,
        "usr/lib/triplet/cmake/nigh/nighConfigVersion.cmake": 0o644,
    }
    description = files["usr/lib/triplet/pkgconfig/nigh.pc"].read_text()
    assert description.startswith("prefix=/usr\nlibdir=${prefix}/lib/triplet\n")

    make("uninstall", **places)
    assert files_under(tmp_path) == {}


def test_a_prefix_may_hold_spaces_and_punctuation(tmp_path):
    installed = Installation.create(tmp_path / "R&D tools #2")
    program = installed.build("sender", ROOT / "Examples" / "sender.c", compiler=C99)
    assert str(installed.libdir / "libnigh.so.0") in run("ldd", program)


@pytest.mark.parametrize("language", ["c99", "c17", "c++11", "c++20"])
def test_the_header_is_strict_c_and_cpp(installation, language, tmp_path):
    is_cpp = "++" in language
    source = tmp_path / ("main.cpp" if is_cpp else "main.c")
    source.write_text(PRINT_VERSION)
    compiler = ["g++", "-Wold-style-cast"] if is_cpp else ["gcc", "-Wstrict-prototypes"]
    compiler += [f"-std={language}", "-pedantic", "-Wconversion", "-Wshadow", "-Wundef"]
    assert run(installation.build(language, source, compiler=compiler)) == f"{VERSION}\n"
    assert installation.pkg_config("--modversion") == [VERSION]


def test_the_exports_are_exactly_the_functions_of_the_header():
    assert "nigh_version" in FUNCTIONS
    exports = {name for name in symbols("--defined-only") if not name.startswith("NIGH_")}
    assert {name.partition("@@NIGH_")[0] for name in exports} == FUNCTIONS
    assert all("@@NIGH_" in name for name in exports)


def test_every_function_meets_bad_arguments():
    here = Path(__file__).parent
    names = ("calls.c", "cases/arguments.c", "cases/peripheral.c", "cases/sessions.c")
    names += ("cases/remembering.c", "cases/share_arguments.c")
    source = "".join((here / name).read_text() for name in names)
    assert FUNCTIONS - set(re.findall(r"\b(nigh_\w+)\(", source)) == set()


def test_the_library_needs_no_swift_installation():
    dynamic = run("readelf", "--dynamic", LIBRARY)
    needed = set(re.findall(r"\(NEEDED\).*\[([\w+-]+)", dynamic))
    assert "libcrypto" in needed
    needed -= {"libc", "libcrypto", "libgcc_s", "libm", "libstdc++"}
    assert all(name.startswith("ld-linux") for name in needed), needed
    assert not re.search(r"R(UN)?PATH", dynamic)
    assert not [name for name in symbols("--undefined-only") if re.match(r"_*swift|\$s", name)]


def test_the_library_is_hardened_and_stays_loaded():
    dynamic = run("readelf", "--dynamic", LIBRARY)
    assert "soname: [libnigh.so.0]" in dynamic
    assert re.search(r"FLAGS_1.*NOW.*NODELETE", dynamic)
    assert "TEXTREL" not in dynamic
    segments = run("readelf", "--wide", "--segments", LIBRARY)
    assert "GNU_RELRO" in segments
    assert re.search(r"GNU_STACK.* RW ", segments)


def test_the_library_holds_no_path_of_the_build_machine():
    content = LIBRARY.read_bytes()
    for path in (ROOT / "Sources", ROOT / ".build", ROOT / "include", toolchain() / "lib/swift"):
        assert os.fsencode(path) not in content, path
