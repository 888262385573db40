"""What the other suites rely on, with a small server written on dbus-fast in nigh's place."""

import socket
from typing import Annotated

import pytest
from dbus_fast import DBusError, PropertyAccess
from dbus_fast.annotations import (
    DBusBool,
    DBusBytes,
    DBusDict,
    DBusObjectPath,
    DBusSignature,
    DBusStr,
)
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property

from support import run, wait_until
from support.bluetooth import AttError
from support.bluetooth.capture import AF_BLUETOOTH

read_only = dbus_property(PropertyAccess.READ)


class Service(ServiceInterface):
    @read_only
    def UUID(self) -> DBusStr:
        return "ab00"

    @read_only
    def Primary(self) -> DBusBool:
        return True


class Characteristic(ServiceInterface):
    @read_only
    def UUID(self) -> DBusStr:
        return "ab01"

    @read_only
    def Service(self) -> DBusObjectPath:
        return "/gatt/service"

    @read_only
    def Flags(self) -> Annotated[list[str], DBusSignature("as")]:
        return ["read", "write"]

    @dbus_method()
    def ReadValue(self, options: DBusDict) -> DBusBytes:
        return b"hello"

    @dbus_method()
    def WriteValue(self, value: DBusBytes, options: DBusDict) -> None:
        raise DBusError("org.bluez.Error.Failed", "0x81")


def serve(rig):
    adapter, bus = rig.adapters[0], rig.bus
    bus.export("/gatt/service", Service("org.bluez.GattService1"))
    bus.export("/gatt/service/value", Characteristic("org.bluez.GattCharacteristic1"))
    bus.call(adapter.path, "org.bluez.GattManager1", "RegisterApplication", "oa{sv}", "/gatt", {})
    rig.advertise(adapter)
    return adapter


def check_server(central):
    assert central.read("ab01") == b"hello"
    with pytest.raises(AttError, match="0x81"):
        central.write("ab01", b"no")


def test_the_daemon_has_the_version_that_was_asked_for(rig):
    assert run("/usr/libexec/bluetooth/bluetoothd", "--version").strip() == rig.version


def test_bluetooth_sockets_can_be_made_on_any_host(network):
    with network.host().entered():
        socket.socket(AF_BLUETOOTH, socket.SOCK_SEQPACKET).close()
        assert [name for _, name in socket.if_nameindex()] == ["lo"]


@pytest.mark.long
def test_bleak_reaches_a_server(rig):
    check_server(rig.bleak().connect(serve(rig).address))


@pytest.mark.long
def test_bumble_reaches_a_server_and_the_capture_shows_it(rig):
    capture, adapter, central = rig.capture(), serve(rig), rig.bumble()
    central.listen(lambda reports: any((0x09, b"rig") in report.fields for report in reports))
    central.connect(adapter.address).discover("ab00")
    check_server(central)
    assert b"\x0bhello" in capture.sent(adapter, 4)
    assert "Read Response" in capture.text()

    agent = rig.agent()
    central.pair()
    assert agent.prompts == [adapter.device_path(central.address)]
    central.close()
    wait_until(lambda: not adapter.devices()[central.address]["Connected"], "the link to be lost")


@pytest.mark.long
@pytest.mark.unplugs
def test_whatever_a_test_leaves_is_put_back(rig, unprivileged):
    with type(rig)() as inner:
        first, second, third = inner.adapters
        inner.daemon.restart("--experimental")
        third.set("Alias", "left behind")
        third.block(True)
        first.unplug()
        second.unplug()
        second.plug()
        inner.daemon.kill()
    for adapter in rig.adapters:
        assert (adapter.get("Address"), adapter.get("Powered")) == (adapter.address, True)
        assert adapter.get("Alias") != "left behind"
    assert run(*unprivileged, "id", "--user") == "65534\n"
