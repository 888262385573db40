"""bleak as the central: another BlueZ on a dual-mode adapter, with EATT where BlueZ has it on."""

import asyncio

import pytest

import nigh
from support import run, wait_until
from support.bluetooth import AttError

from .application import COMMANDS, DYNAMIC, FIXED, INDICATED, NOTIFIED, SERVICE, pattern

CONNECTION_COMPLETE = 0x03


def test_two_centrals_find_read_write_and_subscribe_over_le(rig, app, service):
    capture, adapter = rig.capture(), rig.adapters[0]
    app.advertise("for bleak", service_uuids=[SERVICE], manufacturer_data={0xFFFF: b"hi"})
    first, second = rig.bleak(rig.adapters[1]), rig.bleak(rig.adapters[2])
    _, heard = first.find(lambda _, heard: heard.local_name == "for bleak")
    assert SERVICE in heard.service_uuids
    assert heard.manufacturer_data == {0xFFFF: b"hi"}

    received = []
    for central, uuid in ((first, NOTIFIED), (second, INDICATED)):
        assert central.connect(adapter.address).read(FIXED) == b"fixed"
        central.write(COMMANDS, b"command", response=False)
        assert app.expect(nigh.WriteRequest, value=b"command").central.address == central.address
        received.append(app.subscribe(central, uuid)[0])
        app.manager.update_value(service[uuid], pattern(200))
    wait_until(lambda: received == [[pattern(200)]] * 2, "both updates")

    reading = rig.start(first.client.read_gatt_char(DYNAMIC))
    app.manager.respond(app.expect(nigh.ReadRequest), value=pattern(400))
    assert reading.result(30) == pattern(400)
    writing = rig.start(asyncio.to_thread(second.write, DYNAMIC, pattern(500)))
    app.manager.respond(app.expect(nigh.WriteRequest, value=pattern(500)), 0x80)
    with pytest.raises(AttError, match="0x80"):
        writing.result(30)

    # Both ends are dual-mode. Classic was neither used nor switched off.
    assert capture.events(adapter, CONNECTION_COMPLETE) == []
    assert "br/edr" in run("btmgmt", "--index", "0", "info").split("current settings")[1]
    first.unsubscribe(NOTIFIED)
    assert app.expect(nigh.Unsubscribed).central.address == first.address


@pytest.mark.long
def test_an_le_central_is_served_while_classic_is_discoverable(rig, app, service):
    """The advertisement then says dual-mode, and bleak would pick Classic. Bumble asks for LE."""
    adapter = rig.adapters[0]
    adapter.set("Discoverable", True)
    assert app.connect().read(FIXED) == b"fixed"
    assert adapter.get("Discoverable")


@pytest.mark.long
def test_a_burst_of_notifications_arrives_whole(rig, app, service):
    count = 1000
    app.advertise()
    updates, _ = app.subscribe(rig.bleak().connect(rig.adapters[0].address))
    values = [b"%05d" % number for number in range(count)]
    for value in values:
        app.manager.update_value(service[NOTIFIED], value)
    wait_until(lambda: len(updates) >= count, "every update", timeout=100)
    # 5.66 deals notifications out to its EATT channels, which overtake each other.
    assert (updates if rig.version == "5.82" else sorted(updates)) == values
