"""L2CAP channels, and the latency of a connection."""

import os
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

import nigh
from nigh import ConnectionLatency
from support import PATIENCE_S, wait_until

from .application import FIXED, pattern

CONNECTION_UPDATE = 0x2013


def accept(rig, app, central, psm, **settings):
    channel, received = central.open_channel(psm, **settings)
    event = app.expect(nigh.ChannelOpened, psm=psm)
    assert event.central.address == central.address
    rig.enter_context(event.socket).settimeout(PATIENCE_S)
    return channel, received, event


def test_each_channel_is_a_descriptor_of_its_own(rig, app, service):
    psm, other = app.manager.publish_l2cap_channel(), app.manager.publish_l2cap_channel()
    assert 0x80 <= psm != other >= 0x80
    first, second = app.connect(), app.connect()
    pairs = (first, psm), (second, psm), (first, other)
    ends = [accept(rig, app, central, number, mtu=300) for central, number in pairs]
    for number, (channel, _, event) in enumerate(ends):
        assert event.send_mtu == 300
        rig.call(channel.write, b"from %d" % number)
        event.socket.send(pattern(event.send_mtu - number))
    for number, (_, received, event) in enumerate(ends):
        assert event.socket.recv(event.receive_mtu) == b"from %d" % number
        assert wait_until(lambda got=received: got, "the data") == [pattern(300 - number)]

    rig.run(ends[0][0].disconnect())
    with pytest.raises((ConnectionResetError, EOFError)):
        if not ends[0][2].socket.recv(1):
            raise EOFError
    ends[1][2].socket.close()
    wait_until(lambda: ends[1][0].state == ends[1][0].State.DISCONNECTED, "the channel to close")
    assert second.read(FIXED) == b"fixed"


@pytest.mark.long
def test_an_open_channel_outlives_its_psm_and_its_manager(rig, app):
    psm = app.manager.publish_l2cap_channel()
    central = app.connect(service=None)
    channel, _, event = accept(rig, app, central, psm)
    app.manager.unpublish_l2cap_channel(psm)
    with pytest.raises(Exception, match="PSM_NOT_SUPPORTED"):
        central.open_channel(psm)
    with pytest.raises(nigh.NighError):
        app.manager.unpublish_l2cap_channel(psm)
    app.manager.close()
    rig.call(channel.write, b"still here")
    assert event.socket.recv(100) == b"still here"


def test_an_encrypted_channel_needs_pairing(rig, app):
    psm = app.manager.publish_l2cap_channel(encrypted=True)
    central = app.connect(service=None)
    with pytest.raises(Exception, match="INSUFFICIENT"):
        central.open_channel(psm)
    rig.agent()
    central.pair()
    accept(rig, app, central, psm)


@pytest.mark.long
def test_a_channel_carries_bulk_data_both_ways(rig, app):
    data, psm = pattern(200_000), app.manager.publish_l2cap_channel()
    channel, received, event = accept(rig, app, app.connect(service=None), psm)

    def echo():
        echoed = 0
        while echoed < len(data):
            piece = event.socket.recv(event.receive_mtu)
            for start in range(0, len(piece), event.send_mtu):
                echoed += event.socket.send(piece[start : start + event.send_mtu])

    with ThreadPoolExecutor() as pool:
        echoing = pool.submit(echo)
        rig.call(channel.write, data)
        echoing.result()
    wait_until(lambda: b"".join(received) == data, "the echo")


def test_latency_changes_the_interval_of_that_central_alone(rig, app, service):
    capture, bystander, central = rig.capture(), app.connect(), app.connect()
    _, subscriber = app.subscribe(central)
    untouched, intervals = bystander.connection.parameters.connection_interval, []
    for latency in (ConnectionLatency.HIGH, ConnectionLatency.LOW, ConnectionLatency.MEDIUM):
        before = central.connection.parameters.connection_interval
        assert app.manager.set_desired_connection_latency(subscriber, latency)
        wait_until(
            lambda old=before: central.connection.parameters.connection_interval != old,
            f"the interval for {latency.name}",
        )
        intervals.append(central.connection.parameters.connection_interval)
    assert intervals[1] < intervals[2] < intervals[0]
    assert bystander.connection.parameters.connection_interval == untouched

    # A real controller refuses what breaks the Core Specification, volume 4, part E, 7.8.18.
    for parameters in capture.commands(rig.adapters[0], CONNECTION_UPDATE):
        _, least, most, skipped, timeout = struct.unpack_from("<5H", parameters)
        assert 6 <= least <= most <= 3200
        assert timeout * 10 > (1 + skipped) * most * 1.25 * 2

    latency, descriptors = app.manager.set_desired_connection_latency, []
    for _ in range(20):
        assert latency(subscriber, ConnectionLatency.LOW)
        descriptors.append(len(os.listdir("/proc/self/fd")))
    assert max(descriptors) <= min(descriptors) + 2, "each request keeps a socket"

    central.disconnect()
    app.expect(nigh.Unsubscribed)
    wait_until(lambda: not latency(subscriber, ConnectionLatency.LOW), "it to count as gone")
