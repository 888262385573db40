"""Classic for the independent peer: a raw socket to dial nigh, and a profile for nigh to dial."""

import base64
import ctypes
import hashlib
import os
import queue
import socket
import struct
import uuid

from dbus_fast import Variant
from dbus_fast.annotations import DBusDict, DBusObjectPath, DBusUnixFd
from dbus_fast.service import ServiceInterface, dbus_method

from support import PATIENCE_S
from support.bluetooth.capture import AF_BLUETOOTH

from .sides import SERVICE

L2CAP, RFCOMM, SDP_PSM = 0, 3, 1
SERVICE_UUID = uuid.UUID(bytes=hashlib.md5(SERVICE.encode()).digest(), version=3)
_libc = ctypes.CDLL(None, use_errno=True)


def _connect(kind, protocol, layout, local, remote, port):
    """`layout` packs a socket address, which some builds of Python cannot."""
    made = socket.socket(AF_BLUETOOTH, kind, protocol)
    for call, adapter, number in ((_libc.bind, local, 0), (_libc.connect, remote, port)):
        address = layout(bytes.fromhex(adapter.address.replace(":", ""))[::-1], number)
        if call(made.fileno(), address, len(address)):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return made


def dial(local, remote):
    def l2cap(address, psm):
        return struct.pack("<HH6sHBx", AF_BLUETOOTH, psm, address, 0, 0)

    def rfcomm(address, channel):
        return struct.pack("<H6sBx", AF_BLUETOOTH, address, channel)

    # Asks for the protocols of the records with that UUID.
    query = b"\x35\x11\x1c" + SERVICE_UUID.bytes + bytes.fromhex("ffff 3503 090004 00")
    with _connect(socket.SOCK_SEQPACKET, L2CAP, l2cap, local, remote, SDP_PSM) as sdp:
        sdp.send(struct.pack(">BHH", 6, 1, len(query)) + query)
        channel = sdp.recv(672).partition(bytes.fromhex("190003 08"))[2][0]
        return _connect(socket.SOCK_STREAM, RFCOMM, rfcomm, local, remote, channel)


class Advertiser(ServiceInterface):
    def __init__(self, rig, adapter):
        super().__init__("org.bluez.Profile1")
        self._descriptors = queue.Queue()
        rig.bus.export("/profile", self)
        options = {
            "Role": Variant("s", "server"),
            "Channel": Variant("q", 7),
            "RequireAuthentication": Variant("b", False),
            "RequireAuthorization": Variant("b", False),
        }
        manager = "/org/bluez", "org.bluez.ProfileManager1"
        rig.bus.call(*manager, "RegisterProfile", "osa{sv}", "/profile", str(SERVICE_UUID), options)
        service_hash = hashlib.sha256(SERVICE.encode()).digest()[:3]
        name = b"\x22MOCK" + service_hash + bytes(7) + b"\x04mock"
        adapter.set("Alias", base64.urlsafe_b64encode(name).decode().rstrip("="))
        adapter.set("Discoverable", True)

    @dbus_method()
    def NewConnection(self, device: DBusObjectPath, fd: DBusUnixFd, properties: DBusDict) -> None:
        self._descriptors.put(fd)

    def accept(self):
        descriptor = self._descriptors.get(timeout=PATIENCE_S)
        return socket.socket(AF_BLUETOOTH, socket.SOCK_STREAM, RFCOMM, descriptor)
