"""Finding and reaching peers."""

import random
import re
import socket
import sys

import pytest

import nigh
from support import PATIENCE_S, wait_until

from . import stranger
from .station import LOST_WITHIN_S, SERVICE, Station, await_settings, device_name

# An L2CAP channel, a command on it, and one of that command's results.
SIGNALING, CONNECTION_RESPONSE, SECURITY_BLOCK = 1, 3, 3


def test_a_stranger_finds_the_name_and_the_record_and_speaks_the_tcp_stream(rig):
    host, theirs = Station(rig, 0).advertise(b"kitchen"), rig.adapters[1]
    name = device_name(host.endpoint, b"kitchen")
    assert stranger.inquire(theirs) == {host.adapter.address: name}

    (record,) = stranger.records(theirs, host.adapter)
    assert f"Service Name: {SERVICE}\n" in record
    channel = int(re.search(r'"L2CAP".*\s+"RFCOMM".*\s+Channel: (\d+)', record)[1])

    listener = socket.create_server(("127.0.0.1", 0))
    guest = Station(rig, 2, nigh.Medium.LAN)
    guest.manager.request_address(f"127.0.0.1:{listener.getsockname()[1]}", "guest")
    stranger.relay(listener, stranger.dial(theirs, host.adapter, channel))
    guest.tell(host, guest.meet(host)[0])


def test_a_strangers_advertisement_is_found_called_updated_and_lost(rig):
    profile, theirs = stranger.Profile(rig), rig.adapters[1]
    theirs.set("Alias", device_name("MOCK", b"phone"))
    theirs.set("Discoverable", True)
    guest = Station(rig, 0).discover()
    peer = guest.find("MOCK")
    assert (peer.info, peer.signal_strength) == (b"phone", -50)

    guest.manager.request(peer, "a guest's name")
    with profile.accept() as link, link.makefile("rb") as stream:
        assert b"a guest's name" in stream.read(int.from_bytes(stream.read(4)))
        link.shutdown(socket.SHUT_RDWR)
    guest.expect(nigh.ConnectionFailed)

    profile.withdraw()
    guest.manager.request(peer, "again")
    assert "no longer offers the service" in guest.expect(nigh.ConnectionFailed).message

    theirs.set("Alias", "my phone")
    assert guest.expect(nigh.PeerLost).peer == peer


@pytest.mark.quick_on("5.66")
def test_two_hosts_of_one_service_share_a_machine_and_links_outlive_advertising(rig):
    first, second = Station(rig, 0).advertise(b"first"), Station(rig, 1).advertise(b"second")
    guest = Station(rig, 2).discover()
    links = {host: guest.connect(host) for host in (first, second)}
    guest.manager.stop_discovery()
    first.manager.stop_advertising()
    await_settings(first.adapter, first.adapter.get("Name"), False)
    data = random.Random(1).randbytes(100_000)
    for host, (there, back) in links.items():
        guest.tell(host, there, data)
        host.tell(guest, back)
    wait_until(lambda: not guest.adapter.get("Discovering"), "the inquiry to end")

    # Closing waits only so long, and the link may be slow.
    second.manager.send_bytes(links[second][1], data[:5000])
    second.manager.close()
    assert guest.expect(nigh.Message).data == data[:5000]
    assert guest.expect(nigh.Disconnected).reason == nigh.Reason.LEFT
    first.adapter.cut_links()
    assert guest.expect(nigh.Disconnected).reason == nigh.Reason.LOST


def test_nothing_is_paired_and_only_the_hosts_kernel_asks_an_agent(rig):
    agent = rig.agent()
    host, guest = Station(rig, 0).advertise(), Station(rig, 1).discover()
    guest.connect(host)
    # Whether it does depends on its version.
    assert agent.prompts in ([], [host.adapter.device_path(guest.adapter.address)])
    for side in (host, guest):
        assert {device["Bonded"] for device in side.adapter.devices().values()} == {False}

    # Once its agent has left, bluetoothd answers that question with no.
    agent.leave()
    late = Station(rig, 2).discover()
    late.manager.request(late.find(host.endpoint), "late")
    outcome = late.expect(nigh.Verify | nigh.ConnectionFailed)
    assert "pairing agent" in outcome.message if agent.prompts else isinstance(outcome, nigh.Verify)


@pytest.mark.quick_on("5.82")
def test_a_call_that_overtakes_the_news_of_encryption_is_made_again(rig):
    capture = rig.capture()
    host, guest = Station(rig, 0).advertise(), Station(rig, 1).discover()
    host.adapter.tell_encryption_late()
    guest.tell(host, guest.connect(host)[0])
    answers = [
        each for each in capture.sent(host.adapter, SIGNALING) if each[0] == CONNECTION_RESPONSE
    ]
    assert SECURITY_BLOCK in [answer[8] for answer in answers]


def test_a_name_too_long_for_an_inquiry_response_is_not_taken_from_the_cache(rig):
    host, guest = Station(rig, 0), Station(rig, 1)
    for info in (b"short", b"a" * 131, b"b" * 40):
        host.advertise(info)
        guest.discover().expect(nigh.PeerEvent, lambda event, info=info: event.peer.info == info)
        host.manager.stop_advertising()
        guest.manager.stop_discovery()
        await_settings(host.adapter, host.adapter.get("Name"), False)
        wait_until(lambda: not guest.adapter.get("Discovering"), "the inquiry to end")


@pytest.mark.long
def test_a_silent_peer_is_lost_and_one_that_stays_is_not(rig):
    leaving, staying = Station(rig, 0).advertise(), Station(rig, 1).advertise()
    guest = Station(rig, 2).discover()
    peers = [guest.find(host.endpoint) for host in (leaving, staying)]
    # A peer that stopped sooner could be lost through the check of its name.
    wait_until(
        lambda: (
            not any(each["Connected"] for each in guest.adapter.devices().values())
            and len(leaving.adapter.devices()) == 1
        ),
        "the names to be checked",
    )
    leaving.manager.close()
    assert guest.expect(nigh.PeerLost, patience=LOST_WITHIN_S + PATIENCE_S).peer == peers[0]
    with pytest.raises(AssertionError, match=r"no .*PeerLost"):
        guest.expect(nigh.PeerLost, patience=LOST_WITHIN_S)


@pytest.mark.long
def test_two_processes_on_one_machine(rig, spawn, unprivileged):
    def command(verb, number, *arguments):
        options = "--service", SERVICE, "--medium", "classic", "--adapter", f"hci{number}"
        words = sys.executable, "-m", "nigh", verb, *options, "--yes", "--json", *arguments
        return spawn(*unprivileged, *words, env={"XDG_STATE_HOME": "/dev/shm/classic"})

    receiver = command("receive", 0, "--dir", "/dev/shm")
    receiver.expect_json(event="advertising")
    for text in ("first", "second"):
        command("send", 1, "--text", text).finish(timeout=2 * PATIENCE_S)
        receiver.expect_json(event="received", text=text)
