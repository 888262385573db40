"""nigh declares libdbus's and the kernel's ABI itself, and must agree with their headers."""

from pathlib import Path

from support import ROOT, run

HERE = Path(__file__).parent
COMPILE = "cc", "-Wall", "-Werror"


def test_libdbus():
    headers = run("pkg-config", "--cflags", "dbus-1").split()
    run(*COMPILE, *headers, "-I", ROOT / "Sources/CDBus/include", "-fsyntax-only", HERE / "dbus.c")


def test_bluetooth_sockets(tmp_path):
    ours, program = ROOT / "Sources/CBluetooth", tmp_path / "check"
    run(*COMPILE, "-I", ours, "-I", ours / "include", HERE / "bluetooth.c", "-o", program)
    run(program)
