"""Finding, verifying and parting, with the blocking manager."""

import dataclasses
import hashlib
import logging
import socket

import pytest

import nigh
from support import wait_until

from .helpers import connect, expect, listen


def test_peers_find_each_other_compare_a_code_and_part(make):
    alice, bob = make(), make()
    bob.start_advertising("bøb 📱")
    endpoint = expect(bob, nigh.Advertising).endpoint
    alice.start_discovery()
    found = expect(alice, nigh.PeerFound).peer
    assert (found.endpoint, found.name, found.info) == (endpoint, "bøb 📱", "bøb 📱".encode())
    assert (found.mediums, found.signal_strength) == (nigh.Medium.LAN, None)
    assert alice.medium(found) is None

    assert alice.request(found, b"\x00\xff")
    assert not alice.request(found)
    request = expect(bob, nigh.Request)
    assert request.peer.info == b"\x00\xff"
    assert bob.accept(request)
    hers, his = expect(alice, nigh.Verify), expect(bob, nigh.Verify)
    assert (len(hers.code), len(hers.token), len(hers.raw_token)) == (4, 5, 32)
    assert (hers.incoming, hers.suspect) == (False, False)
    assert dataclasses.replace(his, peer=found, question=hers.question, incoming=False) == hers
    assert his.incoming
    assert alice.connected_peers() == []

    assert alice.accept(hers)
    assert bob.accept(his.question)
    assert expect(alice, nigh.Connected) == nigh.Connected(
        found, nigh.Medium.LAN, nigh.Cipher.AES_256_GCM
    )
    assert alice.connected_peers() == [found]
    assert alice.medium(found) is nigh.Medium.LAN

    bob.stop_advertising()
    assert expect(alice, nigh.PeerLost).peer == found
    assert alice.disconnect(found)
    assert expect(alice, nigh.Disconnected).reason is nigh.Reason.CLOSED
    assert expect(bob, nigh.Disconnected).reason is nigh.Reason.LEFT
    assert not alice.disconnect(found)
    assert not alice.request(found)


def test_a_rejection_reaches_both_sides_and_voids_the_question(make):
    alice, bob = make(), make()
    alice.request_address(listen(bob))
    question = expect(alice, nigh.Verify)
    assert bob.reject(expect(bob, nigh.Request))
    assert expect(bob, nigh.ConnectionFailed).reason is nigh.Reason.DECLINED
    assert expect(alice, nigh.ConnectionFailed).reason is nigh.Reason.REJECTED
    assert alice.accept(question) is False
    assert alice.reject(question) is False


def test_a_request_times_out(make):
    alice, bob = make(), make()
    peer = alice.request_address(listen(bob), timeout=0.2)
    failed = expect(alice, nigh.ConnectionFailed)
    assert (failed.peer, failed.reason) == (peer, nigh.Reason.TIMED_OUT)


def test_the_strategy_is_enforced(make):
    alice, bob = (make(strategy=nigh.Strategy.POINT_TO_POINT) for _ in range(2))
    connect(alice, bob)
    with pytest.raises(nigh.StrategyError):
        alice.request_address(listen(make()))


def test_disconnect_all(make):
    hub, guests = make(keep_alive=(0.5, 20)), [make(), make()]
    address = listen(hub)
    assert {connect(guest, hub, address)[1] for guest in guests} == set(hub.connected_peers())
    hub.disconnect_all()
    assert [expect(guest, nigh.Ended).reason for guest in guests] == [nigh.Reason.LEFT] * 2


def test_events_time_out_and_go_on(make):
    manager = make()
    events = manager.events(timeout=0.01)
    with pytest.raises(TimeoutError):
        next(events)
    manager.start_advertising()

    def advertised():
        try:
            return next(events)
        except nigh.TimedOutError:
            return None

    event = wait_until(advertised, "an event")
    with pytest.raises(dataclasses.FrozenInstanceError):
        event.port = 1


def test_errors_carry_the_librarys_words(make):
    with socket.create_server(("", 0)) as holder:
        port = holder.getsockname()[1]
        with pytest.raises(nigh.AddressInUseError, match=str(port)) as caught:
            make(port=port).start_advertising()
    assert caught.value.status is nigh.Status.ADDRESS_IN_USE
    manager = make()
    with pytest.raises(nigh.TooLargeError, match=str(nigh.LIMIT_ADVERTISED_INFO)):
        manager.start_advertising("x" * (nigh.LIMIT_ADVERTISED_INFO + 1))
    manager.start_discovery()
    with pytest.raises(nigh.InvalidStateError):
        manager.start_discovery()
    with pytest.raises(nigh.InvalidArgumentError, match="numeric"):
        manager.request_address("localhost:4000")


@pytest.mark.parametrize(
    "options",
    [
        {"service_id": ""},
        {"service_id": "cut\0short"},
        {"service_id": "\ud800"},
        {"strategy": 7},
        {"port": 65536},
        {"port": -1},
        {"interfaces": []},
        {"keep_alive": (5, 1)},
        {"decision_timeout": 0},
        {"decision_timeout": float("nan")},
    ],
    ids=ascii,
)
def test_values_that_c_would_wrap_or_cut_are_refused(options):
    with pytest.raises(nigh.InvalidArgumentError):
        nigh.ConnectionManager(**{"service_id": "test", **options})


def test_service_type():
    digest = hashlib.sha256(b"com.example.nigh").hexdigest()[:12].upper()
    assert nigh.service_type("com.example.nigh") == f"_{digest}._tcp"


def test_the_librarys_log_goes_to_logging(make, caplog):
    caplog.set_level(logging.INFO, "nigh")
    connect(make(), make())
    wait_until(lambda: caplog.records, "a line of log")
    assert {(record.name, record.levelno) for record in caplog.records} == {("nigh", logging.INFO)}
