"""A machine that has a system bus, but not the library to speak to it."""

import re
import socket
import sys
from pathlib import Path

from support import run

PROGRAM = """
import nigh

with nigh.ConnectionManager("com.example.nigh", interfaces="lo") as manager:
    manager.start_advertising()
    print(next(manager.events()).medium.name)
with nigh.ConnectionManager("com.example.nigh", mediums=nigh.Medium.CLASSIC) as manager:
    manager.start_discovery()
    print(next(manager.events()).message)
"""


def test_the_lan_works_and_bluetooth_names_the_package(tmp_path):
    cached = re.findall(r"=> (.*/libdbus-1\..*)", run("/sbin/ldconfig", "--print-cache"))
    paths = {Path(path).resolve() for path in cached}
    hide = "".join(f"mount --bind /dev/null '{path}'; " for path in paths)
    command = "unshare", "--mount", "sh", "-ec", hide + 'exec "$@"', "sh", sys.executable
    with socket.socket(socket.AF_UNIX) as bus:
        bus.bind(str(tmp_path / "bus"))
        address = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={tmp_path / 'bus'}"}
        medium, complaint = run(*command, "-c", PROGRAM, env=address).splitlines()
    assert medium == "LAN"
    assert "install libdbus-1-3" in complaint
