"""Subscribers and their updates."""

import os
import signal

import pytest

import nigh
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTService
from support import wait_until

from .application import FIXED, INDICATED, NOTIFIED, pattern

BOTH_KINDS = pytest.mark.parametrize("uuid", [NOTIFIED, INDICATED], ids=["notify", "indicate"])
EITHER_KIND = pytest.mark.parametrize(
    "uuid", [NOTIFIED, pytest.param(INDICATED, marks=pytest.mark.long)], ids=["notify", "indicate"]
)
ATT, NOTIFICATION, INDICATION = 4, 0x1B, 0x1D
# Far more than any bounded queue holds.
ENDLESS = 5000
WIDE = 203


def await_updates(updates, expected, timeout=30):
    wait_until(lambda: len(updates) >= len(expected), f"{len(expected)} updates", timeout)
    assert updates == expected


def numbered(count):
    return [b"%d" % number for number in range(count)]


def fill_queue(app, characteristic, timeout=0):
    """The values that were taken before the queue was full. They need an MTU of `WIDE`."""
    taken = []
    while len(taken) < ENDLESS:
        value = b"%0200d" % len(taken)
        try:
            assert app.manager.update_value(characteristic, value, timeout=timeout).recipients
        except nigh.QueueFullError:
            return taken
        taken.append(value)
    pytest.fail("the queue never filled")


@BOTH_KINDS
def test_two_centrals_are_told_apart_and_each_gets_what_it_can_hold(rig, app, service, uuid):
    capture, characteristic = rig.capture(), service[uuid]
    assert app.manager.update_value(characteristic, b"to nobody").recipients == 0
    narrow, wide = app.connect(), app.connect(mtu=103)
    (short, first), (long, second) = app.subscribe(narrow, uuid), app.subscribe(wide, uuid)
    assert (first.maximum_update_value_length, second.maximum_update_value_length) == (20, 100)
    assert set(app.manager.subscribed_centrals(characteristic)) == {first, second}

    results = [app.manager.update_value(characteristic, pattern(n)) for n in (20, 21, 512)]
    told = [(each.recipients, each.truncated, each.shortest_length) for each in results]
    assert told == [(2, 0, 20), (2, 1, 20), (2, 2, 20)]
    await_updates(short, [pattern(20)] * 3)
    await_updates(long, [pattern(20), pattern(21), pattern(100)])
    sent = [pdu[0] for pdu in capture.sent(rig.adapters[0], ATT) if pdu[3:].startswith(pattern(20))]
    assert sent == [NOTIFICATION if uuid == NOTIFIED else INDICATION] * 6

    narrow.close()
    assert app.expect(nigh.Unsubscribed, characteristic=characteristic).central == first
    assert app.manager.update_value(characteristic, b"one is left").recipients == 1
    wait_until(lambda: long[-1] == b"one is left", "the last update")
    wide.unsubscribe(uuid)
    assert app.expect(nigh.Unsubscribed).central == second
    assert app.manager.subscribed_centrals(characteristic) == []


@EITHER_KIND
def test_an_update_for_one_central_never_reaches_another(rig, app, service, uuid):
    characteristic, update = service[uuid], app.manager.update_value
    first_updates, first = app.subscribe(app.connect(), uuid)
    assert update(characteristic, b"alone", [first]).recipients == 1
    await_updates(first_updates, [b"alone"])
    second_updates, second = app.subscribe(app.connect(), uuid)
    if rig.version == "5.82":
        assert update(characteristic, b"first", [first]).recipients == 1
        assert update(characteristic, b"second", [second]).recipients == 1
        own = [b"first"], [b"second"]
    else:
        with pytest.raises(nigh.UnsupportedError, match=r"5\.76"):
            update(characteristic, b"first", [first])
        own = [], []
    assert update(characteristic, b"to no one", []).recipients == 0
    assert update(characteristic, b"both", [second, first, second]).recipients == 2
    await_updates(first_updates, [b"alone", *own[0], b"both"])
    await_updates(second_updates, [*own[1], b"both"])


@pytest.mark.long
def test_a_queued_update_for_one_central_does_not_reach_a_later_subscriber(rig, app, service):
    slow, late = app.connect(), app.connect()
    slow_updates, chosen = app.subscribe(slow, INDICATED)
    slow.stall()
    for value in numbered(3):
        app.manager.update_value(service[INDICATED], value, [chosen])
    late_updates, _ = app.subscribe(late, INDICATED)
    slow.stall(False)
    app.manager.update_value(service[INDICATED], b"for all")
    await_updates(late_updates, [b"for all"])
    wait_until(lambda: b"for all" in slow_updates, "the last update")
    if slow_updates != [*numbered(3), b"for all"]:
        assert rig.version == "5.66"
        app.expect(nigh.PeripheralError)


def test_a_chosen_central_that_is_not_subscribed_is_passed_over(app, service):
    _, outsider = app.subscribe(app.connect(), INDICATED)
    updates, subscriber = app.subscribe(app.connect())
    assert app.manager.update_value(service[NOTIFIED], b"secret", [outsider]).recipients == 0
    assert app.manager.update_value(service[NOTIFIED], b"x", [outsider, subscriber]).recipients == 1
    await_updates(updates, [b"x"])


@pytest.mark.bluez("5.82")
def test_one_of_two_centrals_is_seen_to_unsubscribe(app, service):
    leaver, stayer = app.connect(), app.connect()
    (_, leaving), (updates, _) = app.subscribe(leaver), app.subscribe(stayer)
    leaver.unsubscribe(NOTIFIED)
    assert app.expect(nigh.Unsubscribed).central == leaving
    assert app.manager.update_value(service[NOTIFIED], b"x").recipients == 1
    await_updates(updates, [b"x"])


@EITHER_KIND
def test_the_first_subscriber_stays_when_a_later_one_vanishes(app, service, uuid):
    """BlueZ from 5.76 closes the oldest subscriber's socket, whoever has left."""
    stayer, leaver = app.connect(), app.connect()
    (updates, staying), (_, leaving) = app.subscribe(stayer, uuid), app.subscribe(leaver, uuid)
    leaver.close()
    assert app.expect(nigh.Unsubscribed).central == leaving
    assert app.manager.update_value(service[uuid], b"to all").recipients == 1
    assert app.manager.update_value(service[uuid], b"to it", [staying]).recipients == 1
    await_updates(updates, [b"to all", b"to it"])
    assert app.take(nigh.Unsubscribed) == []


@pytest.mark.long
def test_the_reported_length_stays_true_when_the_mtu_grows(rig, app, service):
    central = app.connect()
    updates, _ = app.subscribe(central)
    rig.run(central.peer.request_mtu(103))
    assert central.read(FIXED) == b"fixed"
    result = app.manager.update_value(service[NOTIFIED], pattern(100))
    await_updates(updates, [pattern(result.shortest_length)])
    assert bool(result.truncated) == (result.shortest_length < 100)
    (subscriber,) = app.manager.subscribed_centrals(service[NOTIFIED])
    assert subscriber.maximum_update_value_length == result.shortest_length


@BOTH_KINDS
@pytest.mark.long
def test_a_central_can_subscribe_again_and_again(app, service, uuid):
    central = app.connect()
    for value in numbered(3):
        updates, _ = app.subscribe(central, uuid)
        app.manager.update_value(service[uuid], value)
        await_updates(updates, [value])
        central.unsubscribe(uuid)
        app.expect(nigh.Unsubscribed)


@EITHER_KIND
def test_an_empty_or_repeated_value_is_an_update_too(app, service, uuid):
    updates, _ = app.subscribe(app.connect(), uuid)
    values = [b"same", b"same", b"", b"after"]
    for value in values:
        app.manager.update_value(service[uuid], value)
    await_updates(updates, values)


@pytest.mark.parametrize("indicate", [False, True])
@pytest.mark.long
def test_where_both_are_offered_the_central_picks_the_kind(rig, app, indicate):
    characteristic = GATTCharacteristic(0xA001, Can.NOTIFY | Can.INDICATE)
    app.publish(GATTService(0xA000, [characteristic]))
    capture, updates = rig.capture(), app.connect("A000").subscribe("A001", indicate)
    app.expect(nigh.Subscribed)
    for value in numbered(20):
        app.manager.update_value(characteristic, value)
    await_updates(updates, numbered(20))
    opcodes = [pdu[0] for pdu in capture.sent(rig.adapters[0], ATT)]
    assert opcodes.count(INDICATION if indicate else NOTIFICATION) == 20


def test_removing_a_service_ends_its_subscriptions(app, service):
    _, subscriber = app.subscribe(app.connect())
    app.manager.remove_service(service)
    assert app.expect(nigh.Unsubscribed, characteristic=service[NOTIFIED]).central == subscriber
    with pytest.raises(nigh.NighError):
        app.manager.update_value(service[NOTIFIED], b"x")


def test_only_what_can_notify_or_indicate_is_updated(app, service):
    with pytest.raises(nigh.InvalidArgumentError, match="notify"):
        app.manager.update_value(service[FIXED], b"x")


@EITHER_KIND
def test_a_slow_central_fills_the_queue_and_then_gets_everything(app, service, uuid):
    central = app.connect(mtu=WIDE)
    updates, _ = app.subscribe(central, uuid)
    central.stall()
    taken = fill_queue(app, service[uuid])
    central.stall(False)
    app.expect(nigh.ReadyToUpdate)
    app.manager.update_value(service[uuid], b"more")
    await_updates(updates, [*taken, b"more"])


@pytest.mark.long
def test_a_stalled_link_holds_the_application_back_for_good(app, service):
    central = app.connect(mtu=WIDE)
    updates, _ = app.subscribe(central)
    central.stall()
    taken = fill_queue(app, service[NOTIFIED], timeout=3)
    central.stall(False)
    await_updates(updates, taken, timeout=120)


@pytest.mark.long
def test_a_stopped_daemon_fills_the_queue_and_nothing_is_lost(rig, app, service):
    updates, _ = app.subscribe(app.connect(mtu=WIDE))
    daemon = rig.daemon.pid
    os.kill(daemon, signal.SIGSTOP)
    try:
        taken = fill_queue(app, service[NOTIFIED])
    finally:
        os.kill(daemon, signal.SIGCONT)
    app.expect(nigh.ReadyToUpdate)
    await_updates(updates, taken, timeout=120)


@pytest.mark.long
def test_a_full_queue_is_ready_again_when_its_central_vanishes(app, service):
    central = app.connect(mtu=WIDE)
    app.subscribe(central, INDICATED)
    central.stall()
    fill_queue(app, service[INDICATED])
    central.close()
    app.expect(nigh.Unsubscribed)
    app.expect(nigh.ReadyToUpdate)
    updates, _ = app.subscribe(app.connect(), INDICATED)
    app.manager.update_value(service[INDICATED], b"fresh")
    await_updates(updates, [b"fresh"])


@pytest.mark.long
def test_thousands_of_notifications_reach_two_centrals_in_order(app, service):
    received = [app.subscribe(app.connect())[0] for _ in range(2)]
    for value in numbered(2000):
        app.manager.update_value(service[NOTIFIED], value)
    for updates in received:
        await_updates(updates, numbered(2000), timeout=600)
