"""A peripheral on a machine without Bluetooth. What needs a central is in Tests/bluetooth."""

import asyncio
import copy
import dataclasses
import gc
import os
import sys
import threading
import uuid

import pytest

import nigh
from nigh import AdvertisementData, GATTCharacteristic, GATTDescriptor, GATTService
from nigh import CharacteristicProperties as Properties
from support import PATIENCE_S, ROOT, wait_until
from support.installation import C99

from .helpers import script

NORDIC = "6E400001-B5A3-F393-E0A9-E50E24DCCA9E"
NOTIFYING = GATTCharacteristic(0x2A37, Properties.NOTIFY)
NOTE = GATTDescriptor(0x2901, "a note")


@pytest.fixture
def peripheral():
    with nigh.PeripheralManager() as made:
        yield made


def test_without_bluetooth_it_is_unsupported_at_once(peripheral):
    status = peripheral.status
    assert (status.state, status.adapter) == (nigh.PeripheralState.UNSUPPORTED, None)
    assert next(peripheral.events(PATIENCE_S)) == status
    assert peripheral.authorization is nigh.PeripheralAuthorization.NOT_DETERMINED
    for call in (
        lambda: peripheral.add_service(GATTService(0x180D, [NOTIFYING])),
        lambda: peripheral.start_advertising(AdvertisementData("name")),
        peripheral.publish_l2cap_channel,
    ):
        with pytest.raises(nigh.InvalidStateError) as refusal:
            call()
        assert status.reason
        assert status.reason in str(refusal.value)
    peripheral.stop_advertising()
    peripheral.remove_all_services()
    assert (peripheral.services, peripheral.is_advertising) == ([], False)


def test_the_same_under_asyncio():
    async def main():
        async with nigh.AsyncPeripheralManager("hci7") as peripheral:
            with pytest.raises(nigh.UnknownIDError):
                await peripheral.update_value(NOTIFYING, b"")
            status = await anext(peripheral.events(PATIENCE_S))
        return status.state, [event async for event in peripheral.events()]

    assert asyncio.run(main()) == (nigh.PeripheralState.UNSUPPORTED, [])


@pytest.mark.parametrize("language", ["c", "py"])
def test_the_examples_say_why_they_cannot_run(language, spawn, installation, peripheral):
    source = ROOT / f"Examples/heart_rate.{language}"
    is_c = language == "c"
    command = (
        [installation.build("heart", source, compiler=C99)] if is_c else [sys.executable, source]
    )
    for arguments, cause in (([], peripheral.status.reason), (["wlan0"], "wlan0")):
        example = spawn(*command, *arguments)
        example.finish(1)
        [complaint] = example.errors
        assert cause in complaint


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        (0x180D, "180D"),
        (0x1180D, "0001180D"),
        (" 0x180d\r\n", "180D"),
        ("0000180d-0000-1000-8000-00805f9b34fb", "180D"),
        (NORDIC.replace("-", "").lower(), NORDIC),
        (uuid.UUID(NORDIC), NORDIC),
    ],
)
def test_uuids_have_one_form(given, normal):
    characteristic = GATTCharacteristic(given, Properties.READ)
    assert copy.deepcopy(characteristic).uuid == nigh.BluetoothUUID(given) == normal
    assert GATTService(0xFFF0, [NOTIFYING, characteristic])[normal.lower()] is characteristic


@pytest.mark.parametrize("bad", ["", "18d", "180Z", "180D\0", "１８０Ｄ", "\udcff", -1, 1 << 32])  # noqa: RUF001
def test_a_bad_uuid_names_its_field(bad):
    for make, field in (
        (GATTService, "service's uuid"),
        (GATTDescriptor, "descriptor's uuid"),
        (lambda uuid: GATTCharacteristic(uuid, Properties.READ), "characteristic's uuid"),
        (lambda uuid: AdvertisementData(service_uuids=[1, uuid]), r"service_uuids\[1\]"),
        (lambda uuid: AdvertisementData(service_data={uuid: b""}), "service_data"),
    ):
        with pytest.raises(nigh.InvalidArgumentError, match=field):
            make(bad)


def readable(*arguments, **options):
    return GATTCharacteristic(0x2A38, Properties.READ, *arguments, **options)


@pytest.mark.parametrize(
    ("characteristics", "words"),
    [
        (lambda: [NOTIFYING, NOTIFYING], r"characteristics\[1\] is in the service twice"),
        (lambda: [readable(descriptors=[NOTE]) for _ in "ab"], r"\[1\].descriptors\[0\] is in"),
        (lambda: [readable(bytes(513))], r"\[0\].value .* 512"),
        (lambda: [GATTCharacteristic(1, Properties.WRITE, b"")], "must be read-only"),
        (lambda: [GATTCharacteristic(1, 1 << 20)], r"\[0\].properties"),
        (
            lambda: [readable(descriptors=[GATTDescriptor(1, permissions=0)])],
            "permissions is empty",
        ),
        (lambda: [readable() for _ in range(1025)], "1024"),
    ],
)
def test_a_faulty_tree_names_its_field(peripheral, characteristics, words):
    with pytest.raises((nigh.InvalidArgumentError, nigh.TooLargeError), match=words):
        peripheral.add_service(GATTService(0x180D, characteristics()))


def test_a_tree_cannot_be_made_to_include_itself(peripheral):
    included = []
    service = GATTService(0x180D, included=included)
    included.append(service)
    assert service.included == ()
    with pytest.raises(dataclasses.FrozenInstanceError):
        service.included = (service,)
    with pytest.raises(nigh.InvalidStateError, match="add it first"):
        peripheral.add_service(GATTService(0x180F, included=[service]))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"local_name": "a\0b"}, "local_name"),
        ({"local_name": "\udcff"}, "local_name is not UTF-8"),
        ({"local_name": "\ud800"}, "local_name is not valid Unicode"),
        ({"service_data": {1: "\ud800"}}, "service_data is not valid Unicode"),
        ({"interval": 0.001}, "interval"),
        ({"interval": float("nan")}, "interval"),
        ({"transmit_power": 1 << 32}, "dBm"),
        ({"manufacturer_data": {1 << 16: b""}}, "manufacturer_data"),
        ({"service_data": {0x180D: b"", "180d": b""}}, "two spellings"),
    ],
)
def test_a_faulty_advertisement_names_its_field(peripheral, fields, words):
    with pytest.raises(nigh.InvalidArgumentError, match=words):
        peripheral.start_advertising(AdvertisementData(**fields))


def test_values_of_the_wrong_type_are_named(peripheral):
    for call, words in (
        (lambda: GATTService(b"\x18\x0d"), "not bytes"),
        (lambda: GATTService(1, [NOTE]), r"characteristics\[0\] must be a nigh.GATTCharacteristic"),
        (lambda: peripheral.add_service(NOTIFYING), "GATTService"),
        (lambda: peripheral.start_advertising("name"), "AdvertisementData"),
        (lambda: peripheral.update_value("2A37", b""), "GATTCharacteristic"),
        (lambda: peripheral.update_value(NOTIFYING, b"", [1]), "Central"),
        (lambda: peripheral.respond(1, b"value"), "respond_with_whole_value"),
    ):
        with pytest.raises(TypeError, match=words):
            call()


def test_what_a_central_can_void_is_false_and_other_mistakes_raise(peripheral):
    assert not peripheral.respond(1)
    assert not peripheral.respond_with_whole_value(1, "text")
    assert not peripheral.set_desired_connection_latency(
        nigh.Central(1), nigh.ConnectionLatency.LOW
    )
    for error, call in (
        (nigh.InvalidArgumentError, lambda: peripheral.respond(1, 0x100)),
        (nigh.TooLargeError, lambda: peripheral.respond(1, value=bytes(513))),
        (nigh.UnknownIDError, lambda: peripheral.update_value(NOTIFYING, b"")),
        (nigh.UnknownIDError, lambda: peripheral.subscribed_centrals(NOTIFYING)),
        (nigh.UnknownIDError, lambda: peripheral.remove_service(GATTService(1))),
        (nigh.UnknownIDError, lambda: peripheral.unpublish_l2cap_channel(0x80)),
    ):
        with pytest.raises(error):
            call()


def test_a_restore_identifier_needs_a_directory_and_writes_nothing_yet(tmp_path):
    with pytest.raises(nigh.InvalidArgumentError, match="irectory"):
        nigh.PeripheralManager(restore_identifier="monitor")
    nigh.PeripheralManager(restore_identifier="monitor", state_directory=tmp_path / "new").close()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_closing_ends_other_threads_and_later_calls(peripheral):
    seen = []
    reader = threading.Thread(target=lambda: seen.extend(peripheral.events()))
    reader.start()
    wait_until(lambda: seen, "the status")
    peripheral.close()
    reader.join(PATIENCE_S)
    assert not reader.is_alive()
    for call in (
        lambda: peripheral.status,
        lambda: peripheral.respond(1),
        lambda: peripheral.update_value(NOTIFYING, b""),
    ):
        with pytest.raises(nigh.ClosedError):
            call()


def test_a_dropped_peripheral_leaves_no_thread():
    before = set(os.listdir("/proc/self/task"))
    nigh.PeripheralManager()
    gc.collect()
    wait_until(lambda: set(os.listdir("/proc/self/task")) <= before, "its threads to end")


def test_a_forked_child_gets_errors(spawn):
    source = """
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        characteristic = nigh.GATTCharacteristic(1, nigh.CharacteristicProperties.NOTIFY)
        with nigh.PeripheralManager() as peripheral:
            if os.fork() == 0:
                try:
                    peripheral.update_value(characteristic, b"")
                except nigh.ForkedError:
                    os._exit(7)
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    spawn(*script(source)).finish(7)
