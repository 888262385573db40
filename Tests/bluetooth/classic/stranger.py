"""The other side of Classic without nigh: BlueZ's own tools, and raw sockets."""

import contextlib
import ctypes
import os
import queue
import select
import socket
import struct
import threading

from dbus_fast import Variant
from dbus_fast.annotations import DBusDict, DBusObjectPath, DBusUnixFd
from dbus_fast.service import ServiceInterface, dbus_method

from support import PATIENCE_S, run
from support.bluetooth.capture import AF_BLUETOOTH

from .station import SERVICE_UUID

_RFCOMM = 3
_libc = ctypes.CDLL(None, use_errno=True)


def inquire(adapter):
    """The names of the discoverable devices, by address."""
    lines = run("hcitool", "-i", adapter.name, "scan", "--length=1", "--flush").splitlines()
    return dict(line.strip().split("\t") for line in lines[1:])


def records(local, remote):
    """The remote adapter's records of the service, as sdptool prints them."""
    text = run("sdptool", "-i", local.name, "browse", remote.address)
    return [record for record in text.split("\n\n") if str(SERVICE_UUID) in record]


def dial(local, remote, channel):
    made = socket.socket(AF_BLUETOOTH, socket.SOCK_STREAM, _RFCOMM)
    for call, adapter, number in ((_libc.bind, local, 0), (_libc.connect, remote, channel)):
        octets = bytes.fromhex(adapter.address.replace(":", ""))[::-1]
        address = struct.pack("<H6sBx", AF_BLUETOOTH, octets, number)
        if call(made.fileno(), address, len(address)):
            error = ctypes.get_errno()
            made.close()
            raise OSError(error, os.strerror(error))
    return made


def relay(listener, other):
    """Joins the listener's first caller to `other`, byte for byte, until either ends."""

    def copy():
        with listener, listener.accept()[0] as caller, other, contextlib.suppress(OSError):
            while True:
                for source in select.select([caller, other], [], [])[0]:
                    if not (data := source.recv(4096)):
                        return
                    (other if source is caller else caller).sendall(data)

    threading.Thread(target=copy, daemon=True).start()


class Profile(ServiceInterface):
    """An RFCOMM server whose channel and record are bluetoothd's own choice."""

    def __init__(self, rig):
        super().__init__("org.bluez.Profile1")
        self._bus, self._descriptors = rig.bus, queue.Queue()
        rig.bus.export("/profile", self)
        options = {
            "Role": Variant("s", "server"),
            "Channel": Variant("q", 0),
            "RequireAuthentication": Variant("b", False),
            "RequireAuthorization": Variant("b", False),
        }
        self._call("RegisterProfile", "osa{sv}", "/profile", str(SERVICE_UUID), options)

    @dbus_method()
    def NewConnection(self, device: DBusObjectPath, fd: DBusUnixFd, properties: DBusDict) -> None:
        self._descriptors.put(fd)

    def accept(self):
        descriptor = self._descriptors.get(timeout=PATIENCE_S)
        made = socket.socket(AF_BLUETOOTH, socket.SOCK_STREAM, _RFCOMM, descriptor)
        made.settimeout(PATIENCE_S)
        return made

    def withdraw(self):
        self._call("UnregisterProfile", "o", "/profile")

    def _call(self, *arguments):
        self._bus.call("/org/bluez", "org.bluez.ProfileManager1", *arguments)
