"""What is on the air, and whether the report about it is true."""

import uuid

import pytest

import nigh
from nigh import AdvertisementChange as Change
from nigh import AdvertisementField as Field
from support import wait_until

from .application import FIXED, SERVICE, Application

FLAGS, UUIDS_16, UUIDS_32, UUIDS_128, SHORT_NAME, NAME = 0x01, 0x03, 0x05, 0x07, 0x08, 0x09
DATA_16, DATA_128, MANUFACTURER = 0x16, 0x21, 0xFF
SET_PARAMETERS = 0x2036
SERVICE_BYTES = uuid.UUID(SERVICE).bytes[::-1]


def on_air(rig, is_named=True):
    """The structures of the one advertisement and its scan response, and a report of it."""

    def whole(reports):
        heard = {kind: value for report in reports for kind, value in report.fields}
        if reports and (not is_named or heard.keys() & {NAME, SHORT_NAME}):
            return heard, reports[0]
        return None

    return rig.bumble().listen(whole)


def name_in(heard):
    return heard.get(NAME, heard.get(SHORT_NAME)).decode()


def changes(result):
    return [(each.field, each.change, each.uuid or each.company_id) for each in result.adjustments]


def test_everything_that_fits_is_on_the_air(rig, app):
    assert not app.manager.is_advertising
    result = app.advertise(
        "Küche ♥",
        service_uuids=["180d", 0x1234ABCD],
        service_data={0x180D: b"\0\1\xff"},
        manufacturer_data={0xFFFF: b"made"},
    )
    assert (changes(result), result.extended, app.manager.is_advertising) == ([], False, True)
    heard, report = on_air(rig)
    assert heard.pop(FLAGS)[0] & 0x02, "it is not generally discoverable"
    assert heard == {
        NAME: "Küche ♥".encode(),
        UUIDS_16: b"\x0d\x18",
        UUIDS_32: b"\xcd\xab\x34\x12",
        DATA_16: b"\x0d\x18\0\1\xff",
        MANUFACTURER: b"\xff\xffmade",
    }
    assert report.is_connectable and report.is_legacy


def test_a_new_advertisement_replaces_the_old_and_stopping_ends_it(rig, app):
    app.advertise("first")
    app.advertise("second")
    wait_until(lambda: rig.adapters[0].advertisements == 1, "the first to go")
    assert name_in(on_air(rig)[0]) == "second"
    app.manager.stop_advertising()
    assert not app.manager.is_advertising
    wait_until(lambda: rig.adapters[0].advertisements == 0, "the second to go")
    app.manager.stop_advertising()


@pytest.mark.long
def test_starting_and_stopping_without_waiting_leaves_the_last_word(rig, app):
    for number in range(10):
        app.manager.start_advertising(nigh.AdvertisementData(f"number {number}"))
        if number % 2 == 0:
            app.manager.stop_advertising()
    results = [app.expect(nigh.AdvertisingStarted) for _ in range(10)]
    assert results[-1].ok
    wait_until(lambda: rig.adapters[0].advertisements == 1, "the others to go")
    assert name_in(on_air(rig)[0]) == "number 9"


def test_advertising_goes_on_while_centrals_connect_and_leave(rig, app, service):
    first, second, third = (app.connect() for _ in range(3))
    assert [each.read(FIXED) for each in (first, second, third)] == [b"fixed"] * 3
    first.disconnect()
    assert app.manager.is_advertising
    assert name_in(on_air(rig)[0]) == "nigh test"


def test_a_broadcast_takes_no_connection(rig, app):
    result = app.advertise(None, service_data={0xFEAA: bytes(range(27))}, connectable=False)
    heard, report = on_air(rig, is_named=False)
    assert (changes(result), heard) == ([], {DATA_16: b"\xaa\xfe" + bytes(range(27))})
    assert not report.is_connectable


@pytest.mark.parametrize("name", ["n" * 29, "a name that is far too long for any packet", "é" * 40])
def test_a_long_name_beside_a_long_uuid_is_moved_or_shortened(rig, app, name):
    result = app.advertise(name, service_uuids=[SERVICE])
    heard, _ = on_air(rig)
    assert heard[UUIDS_128] == SERVICE_BYTES
    assert name_in(heard) == result.advertisement.local_name
    assert name_in(heard) == name.encode()[:29].decode(errors="ignore")
    expected = [(Field.LOCAL_NAME, Change.SHORTENED, None)] * (name_in(heard) != name)
    assert changes(result) == expected


def test_exactly_what_was_left_out_is_reported(rig, app):
    other = SERVICE[:-1] + "1"
    result = app.advertise(
        service_uuids=[SERVICE, other, 0x180D],
        service_data={0x180D: bytes(9)},
        manufacturer_data={0x0102: b"ok"},
    )
    assert changes(result) == [
        (Field.SERVICE_UUID, Change.LEFT_OUT, other.upper()),
        (Field.SERVICE_DATA, Change.LEFT_OUT, "180D"),
    ]
    assert all("bytes" in each.message for each in result.adjustments)
    heard, _ = on_air(rig)
    assert heard.keys() == {FLAGS, NAME, UUIDS_16, UUIDS_128, MANUFACTURER}
    assert (heard[UUIDS_128], heard[MANUFACTURER]) == (SERVICE_BYTES, b"\2\1ok")


@pytest.mark.parametrize("is_discoverable", [False, True])
def test_the_last_byte_of_the_packet_is_used_and_no_more(rig, app, is_discoverable):
    rig.adapters[0].set("Discoverable", is_discoverable)
    assert changes(app.advertise(service_data={SERVICE: bytes(10)})) == []
    assert on_air(rig)[0][DATA_128] == SERVICE_BYTES + bytes(10)
    result = app.advertise(service_data={SERVICE: bytes(11)})
    assert changes(result) == [(Field.SERVICE_DATA, Change.LEFT_OUT, SERVICE.upper())]


def test_long_data_goes_in_an_extended_advertisement_where_bluez_can(rig, app):
    data = bytes(range(200))
    result = app.advertise(service_data={0xFEAA: data}, allows_extended=True)
    heard, report = on_air(rig)
    assert name_in(heard) == "nigh test"
    if rig.version == "5.82":
        assert changes(result) == [(Field.SERVICE_DATA, Change.MOVED, "FEAA")]
        assert (heard[DATA_16], result.extended, report.is_legacy) == (b"\xaa\xfe" + data, 1, 0)
    else:
        assert changes(result) == [(Field.SERVICE_DATA, Change.LEFT_OUT, "FEAA")]
        assert "5.69" in result.adjustments[0].message
        assert DATA_16 not in heard


@pytest.mark.bluez("5.82")
@pytest.mark.parametrize("connectable", [True, False])
def test_an_extended_advertisement_at_its_limit_matches_its_report(rig, app, connectable):
    wanted = {"manufacturer_data": {1: bytes(230)}, "allows_extended": True}
    result = app.advertise("n" * 40, connectable=connectable, **wanted)
    name = result.advertisement.local_name
    heard, _ = on_air(rig, is_named=bool(name))
    assert heard[MANUFACTURER] == b"\1\0" + bytes(230)
    assert (name_in(heard) if heard.keys() & {NAME, SHORT_NAME} else None) == name


def check_parameters(rig, app, are_applied):
    capture = rig.capture()
    result = app.advertise(interval=0.25, transmit_power=-12)
    parameters = capture.commands(rig.adapters[0], SET_PARAMETERS)[-1]
    least, most = (int.from_bytes(parameters[at : at + 3], "little") * 0.625 for at in (3, 6))
    power = int.from_bytes(parameters[19:20], "little", signed=True)
    assert (least == 250 <= most, power == -12) == (are_applied, are_applied)
    left_out = [(field, Change.LEFT_OUT, None) for field in (Field.INTERVAL, Field.TRANSMIT_POWER)]
    assert changes(result) == ([] if are_applied else left_out)


def test_interval_and_power_reach_the_controller_or_are_reported(rig, app):
    check_parameters(rig, app, are_applied=rig.version == "5.82")


@pytest.mark.long
def test_an_experimental_daemon_applies_interval_and_power(rig):
    rig.daemon.restart("--experimental")
    check_parameters(rig, Application(rig).ready(), are_applied=True)


def test_when_no_slot_is_free_the_result_says_so(rig, app):
    free = rig.adapters[0].get("SupportedInstances", "org.bluez.LEAdvertisingManager1")
    neighbours = [Application(rig).ready() for _ in range(free)]
    for neighbour in neighbours:
        neighbour.advertise()
    app.manager.start_advertising(nigh.AdvertisementData("one too many"))
    result = app.expect(nigh.AdvertisingStarted)
    assert (result.status, app.manager.is_advertising) == (nigh.Status.EXHAUSTED, False)
    assert "no room for another advertisement" in result.message
    neighbours[0].advertise("a replacement needs no slot")
    neighbours[0].manager.stop_advertising()
    wait_until(lambda: rig.adapters[0].advertisements < free, "a free slot")
    app.advertise()


INVALID = [
    ({"local_name": "nul\0inside"}, "name"),
    ({"local_name": "\ud800"}, "name"),
    ({"local_name": "n" * 10_000}, "name"),
    ({"service_uuids": ["xyz"]}, "uuid"),
    ({"manufacturer_data": {0x10000: b""}}, "manufacturer|company"),
    ({"interval": 0.001}, "interval"),
    ({"interval": float("nan")}, "interval"),
    ({"transmit_power": 100}, "power"),
]


def test_an_invalid_advertisement_is_refused_by_field_and_the_old_one_stays(rig, app):
    app.advertise("the old one")
    for fields, field in INVALID:
        with pytest.raises(nigh.NighError, match=f"(?i){field}"):
            app.manager.start_advertising(nigh.AdvertisementData(**fields))
    assert name_in(on_air(rig)[0]) == "the old one"
