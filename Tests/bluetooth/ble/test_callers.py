"""nigh advertises, and an independent stack listens and calls."""

import pytest

import nigh
from support import wait_until
from support.bluetooth import AttError

from . import wire
from .meeting import exchange, meet
from .party import BLE, GATT, SERVICE, Party
from .phone import Caller


def test_the_header_slot_and_goodbye_have_the_expected_bytes(rig):
    assert wire.bloom_bits(b"NearbySharing").to_bytes(10, "little").hex() == "20000010020000030000"
    info = "Küche 📱".encode() * 4
    host = Party(rig).advertise(info)
    caller = Caller(rig, host.adapter)
    has_extended = rig.version == "5.82"

    # It is heard again although this central is connected.
    header, report = caller.listen(host.adapter, lambda _, report: report.is_legacy)
    assert report.is_connectable
    assert sorted(report.fields) == [(0x03, b"\xf3\xfe"), (0x16, b"\xf3\xfe" + caller.header)]
    assert header[0] == 0x41 | 0x10 * has_extended
    wanted = wire.bloom_bits(SERVICE.encode())
    bits = int.from_bytes(header[1:11], "little")
    assert bits & wanted == wanted and bits.bit_count() <= 10
    assert 0x80 <= caller.psm <= 0xFF

    caller.central.discover(wire.UUID)
    slot = caller.central.read(wire.slot_uuid(0))
    assert slot == wire.advertisement(SERVICE, host.endpoint, info, caller.psm, token=slot[-5:-3])
    if has_extended:
        assert caller.listen(host.adapter, lambda _, report: not report.is_legacy)[0] == slot

    records = caller.open_channel()
    for service, answer in ("other", b"\x16"), (SERVICE, b"\x15" + len(slot).to_bytes(2) + slot):
        records.send(b"\x01\x00\x03" + wire.service_hash(service))
        assert records.receive() == answer

    host.manager.stop_advertising()
    _, report = caller.listen(None, lambda data, _: data == wire.goodbye(slot))
    assert report.is_legacy and not report.is_connectable
    records.expect_close()


def test_independent_clients_connect_and_a_bad_packet_ends_only_its_link(rig, host):
    caller = Caller(rig, host.adapter, mtu=185)
    over_l2cap = meet(host, caller.over_l2cap(), "client", BLE)
    over_weave = meet(host, caller.over_weave(), "client", GATT)
    assert over_weave.link.carrier.size == 182
    for mock in over_l2cap, over_weave:
        exchange(host, mock, 1500)
    assert over_l2cap.link.acknowledged and not over_weave.link.acknowledged

    # A packet that is neither the first of a message nor follows one.
    over_weave.link.carrier.send_packet(0x04, b"stray")
    over_weave.link.carrier.expect_close()
    assert "first flag" in host.expect(nigh.Disconnected, peer=over_weave.handle).message
    exchange(host, over_l2cap)

    over_weave = meet(host, caller.over_weave(100), "client", GATT)
    over_l2cap.link.carrier.send(wire.CONTROL + b"\x08\x03\x22\xff")
    over_l2cap.link.carrier.expect_close()
    assert "cut short" in host.expect(nigh.Disconnected, peer=over_l2cap.handle).message
    exchange(host, over_weave)


@pytest.mark.long
def test_weave_works_at_the_smallest_mtu_and_outlasts_the_advertisement(rig):
    host = Party(rig, mediums=GATT).advertise()
    caller = Caller(rig, host.adapter)
    assert caller.psm == 0
    mock = meet(host, caller.over_weave(), "client", GATT)
    assert mock.link.carrier.size == 20

    host.manager.stop_advertising()
    assert caller.central.read(wire.slot_uuid(0)) == b""
    exchange(host, mock, 600)
    caller.central.unsubscribe(wire.TO_CLIENT)
    host.expect(nigh.Disconnected, peer=mock.handle)
    wait_until(
        lambda: not any("FEF3" in str(s.uuid) for s in caller.central.services()), "no service"
    )


@pytest.mark.long
def test_bad_openings_are_turned_away_unseen(rig, host):
    caller = Caller(rig, host.adapter, mtu=185)
    data = wire.service_hash(SERVICE) + b"\0\0\0\1x"
    for record in b"", b"\x63", b"\x17", b"\x01\xff\xff", bytes(2000):
        records = caller.open_channel()
        records.send(record)
        records.expect_close()
    for first in data, wire.introduction("other"), wire.introduction(SERVICE)[:-1] + b"\1", b"\0":
        records = caller.open_channel()
        records.send(b"\x03")
        records.send(first)
        records.expect_close()
        weave = caller.subscribe().request()
        weave.send(first)
        weave.expect_close()
    for request in "800002000200", "80000200030000", "80000100010005":
        weave = caller.subscribe()
        weave.transmit(bytes.fromhex(request))
        weave.expect_close()
    for stray in b"", b"\x1c" + data:
        with pytest.raises(AttError):
            caller.subscribe().transmit(stray)

    assert host.seen(nigh.PeerEvent) == []
    exchange(host, meet(host, caller.over_weave(), "client", GATT))


@pytest.mark.long
def test_silent_callers_are_limited_in_number_and_in_time(rig, host):
    caller = Caller(rig, host.adapter)
    silent = [caller.open_channel() for _ in range(20)]
    for records in silent[:4]:
        records.expect_close()
    assert not silent[-1].is_closed
    mock = meet(host, caller.over_l2cap(), "client", BLE)
    weave = caller.subscribe().request()
    for carrier in *silent, weave:
        carrier.expect_close()
    mock.ping()


@pytest.mark.long
def test_a_second_gatt_client_is_served_or_refused_and_the_first_goes_on(rig, host):
    first = meet(host, Caller(rig, host.adapter, mtu=185).over_weave(), "client", GATT)
    caller = Caller(rig, host.adapter, mtu=100)
    if rig.version == "5.82":
        exchange(host, meet(host, caller.over_weave(), "client", GATT), 700)
    else:
        with pytest.raises(AttError):
            caller.over_weave()
        exchange(host, meet(host, caller.over_l2cap(), "client", BLE), 700)
    exchange(host, first, 800)
    caller.central.close()
    host.expect(nigh.Disconnected)
    exchange(host, first, 900)
