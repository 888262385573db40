"""What comes back after the daemon, the adapter or the process has been away."""

import sys
from pathlib import Path

import pytest

import nigh
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTService
from support import wait_until

from .application import DYNAMIC, FIXED, NOTIFIED, SERVICE, Application, sample_service

CHILD = sys.executable, Path(__file__).with_name("child.py")


def replug_under_another_name(rig):
    first, second = rig.adapters[:2]
    name = first.name
    # The kernel gives each the lowest free number, so one of the two orders changes the name.
    for order in (second, first), (first, second):
        for adapter in order:
            if adapter.is_plugged:
                adapter.unplug()
        for adapter in order:
            adapter.plug()
        if first.name != name:
            return
    raise AssertionError(f"it is still {name}")


def unblock(rig):
    rig.adapters[0].block(False)
    rig.adapters[0].power(True)


# How each outage begins, the state that tells of it, and how it ends.
OUTAGES = {
    "kill": (lambda rig: rig.daemon.kill(), "RESETTING", lambda rig: rig.daemon.start()),
    "stop": (lambda rig: rig.daemon.stop(), "RESETTING", lambda rig: rig.daemon.start()),
    "unplug": (lambda rig: rig.adapters[0].unplug(), "RESETTING", lambda r: r.adapters[0].plug()),
    "rename": (lambda rig: rig.adapters[0].unplug(), "RESETTING", replug_under_another_name),
    "power": (
        lambda r: r.adapters[0].power(False),
        "POWERED_OFF",
        lambda r: r.adapters[0].power(True),
    ),
    "rfkill": (lambda rig: rig.adapters[0].block(True), "POWERED_OFF", unblock),
}
QUICK = "kill", "unplug", "power"


def is_connected(app, central):
    try:
        return app.manager.set_desired_connection_latency(central, nigh.ConnectionLatency.LOW)
    except nigh.NighError:
        return True


def check_recovery(rig, app, service, psm):
    app.ready()
    wait_until(lambda: app.manager.is_advertising, "the advertisement")
    wait_until(lambda: SERVICE in rig.adapters[0].get("UUIDs"), "the service")
    central = rig.bumble()
    central.listen(lambda reports: any((0x09, b"nigh test") in each.fields for each in reports))
    assert app.connect(central=central).read(FIXED) == b"fixed"
    updates, _ = app.subscribe(central)
    assert app.manager.update_value(service[NOTIFIED], b"back").recipients == 1
    wait_until(lambda: updates == [b"back"], "the update")
    central.open_channel(psm)
    app.expect(nigh.ChannelOpened, psm=psm).socket.close()
    return central


@pytest.mark.parametrize(
    "names",
    [
        *(pytest.param([n], id=n, marks=[pytest.mark.long] * (n not in QUICK)) for n in OUTAGES),
        pytest.param([*QUICK, "stop", "rfkill"] * 3, id="many", marks=pytest.mark.long),
    ],
)
@pytest.mark.unplugs
def test_everything_returns_after_an_outage(rig, names):
    app = Application(rig, rig.adapters[0].address).ready()
    service, psm = app.publish(sample_service()), app.manager.publish_l2cap_channel()
    central = app.connect()
    app.subscribe(central)
    for begin, state, end in map(OUTAGES.get, names):
        begin(rig)
        assert app.await_state(state).reason
        assert app.expect(nigh.Unsubscribed).central.address == central.address
        assert not app.manager.is_advertising
        assert app.manager.update_value(service[NOTIFIED], b"unheard").recipients == 0
        central.close()
        end(rig)
        central = check_recovery(rig, app, service, psm)
    assert app.manager.services == [service]
    wait_until(lambda: rig.adapters[0].advertisements == 1, "a single advertisement")


@pytest.mark.long
def test_a_request_ends_with_its_daemon(rig, app, service):
    app.connect().start_read(DYNAMIC)
    request = app.expect(nigh.ReadRequest)
    rig.daemon.kill()
    app.await_state("RESETTING")
    assert not app.manager.respond(request, value=b"too late")


@pytest.mark.long
def test_a_link_may_end_before_its_answer(rig, app, service):
    """bluetoothd keeps pointers into such a link, and may crash. nigh must outlast that."""
    psm, leaver = app.manager.publish_l2cap_channel(), app.connect()
    app.subscribe(leaver)
    leaver.start_read(DYNAMIC)
    request = app.expect(nigh.ReadRequest)
    leaver.close()
    app.expect(nigh.Unsubscribed)
    # The subscription ends a moment before bluetoothd says that the link has.
    wait_until(lambda: not is_connected(app, request.central), "the link to end")
    assert not app.manager.respond(request, value=b"for nobody")
    rig.daemon.kill()
    app.await_state("RESETTING")
    rig.daemon.start()
    check_recovery(rig, app, service, psm)


def test_what_is_withdrawn_during_an_outage_stays_away(rig, app, service):
    app.advertise()
    rig.adapters[0].power(False)
    app.await_state("POWERED_OFF")
    app.manager.remove_all_services()
    app.manager.stop_advertising()
    rig.adapters[0].power(True)
    app.ready().publish(GATTService(0xA000, [GATTCharacteristic(0xA001, Can.READ)]))
    assert SERVICE not in rig.adapters[0].get("UUIDs")
    assert (rig.adapters[0].advertisements, app.manager.is_advertising) == (0, False)


@pytest.mark.long
def test_an_application_that_adds_at_every_power_on_gets_no_twins(rig, app, service):
    rig.adapters[0].power(False)
    app.await_state("POWERED_OFF")
    rig.adapters[0].power(True)
    app.ready().publish(service)
    assert app.connect().read(FIXED) == b"fixed"
    assert app.manager.services == [service]


@pytest.mark.quick_on("5.66")
def test_a_killed_process_gets_its_services_and_advertisement_back(rig, spawn, scratch):
    first = spawn(*CHILD, scratch / "state")
    first.expect_json(event="advertising", ok=True)
    # The state is written beside the calls, on another thread.
    wait_until(
        lambda: any(b"child" in f.read_bytes() for f in scratch.glob("state/[!.]*")), "a save"
    )
    first.kill()
    wait_until(lambda: rig.adapters[0].advertisements == 0, "its advertisement to go")

    app = Application(rig, restore_identifier="child", state_directory=scratch / "state")
    restored = app.expect((nigh.Restored, nigh.PeripheralStatus))
    inner, outer = restored.services
    assert (inner.uuid, outer.uuid, list(outer.included)) == ("AC00", "AD00", [inner])
    assert restored.advertisement == nigh.AdvertisementData("child", [0xAD00], {0xAD00: b"\1\2"})
    assert app.expect(nigh.AdvertisingStarted).ok
    assert app.expect(nigh.ServiceAdded, service=outer).ok

    central = app.connect("AD00")
    central.discover("AC00")
    assert central.read("AC01") == b"\x64"
    assert central.read(central.descriptors("AD01")[-1]) == b"a note"
    reading = central.start_read("AD01")
    app.manager.respond(app.expect(nigh.ReadRequest, characteristic=outer[0xAD01]), value=b"new")
    assert reading() == b"new"


def test_only_the_same_identifier_is_restored_and_only_what_was_left(rig, scratch):
    def start(identifier):
        app = Application(rig, restore_identifier=identifier, state_directory=scratch).ready()
        return app, [[each.uuid for each in event.services] for event in app.take(nigh.Restored)]

    app, restored = start("../one: Küche")
    assert restored == []
    app.publish(sample_service())
    app.manager.close()
    assert start("two")[1] == []
    app, restored = start("../one: Küche")
    assert restored == [[SERVICE.upper()]]
    app.manager.remove_all_services()
    app.manager.close()
    assert start("../one: Küche")[1] == []
