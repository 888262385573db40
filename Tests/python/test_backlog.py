"""Unread events stay within bounds while a call waits, however long that is."""

import nigh
from nigh import _backlog
from nigh._peripheral_backlog import peripheral_entry

PEER = nigh.Peer(1)


def drain(backlog):
    hand = []
    while backlog:
        backlog.take(hand)
    assert backlog.size == 0
    return hand


def test_progress_is_merged_for_each_payload():
    backlog = _backlog.Backlog()
    for _ in range(2):
        for done in range(100):
            for payload in (7, 8):
                backlog.append(nigh.Progress(PEER, payload, done, None, True))
        assert [(event.payload, event.done) for event in drain(backlog)] == [(7, 99), (8, 99)]


def test_passing_strangers_are_dropped_only_past_the_limit(monkeypatch):
    monkeypatch.setattr(_backlog, "LIMIT_BYTES", 100_000)
    backlog, posted = _backlog.Backlog(), []
    for peer in map(nigh.Peer, range(2, 1000)):
        failed = nigh.ConnectionFailed(peer, nigh.Reason.LOST, "")
        posted += [nigh.PeerFound(peer), nigh.Request(peer, peer.id), failed, nigh.PeerLost(peer)]
    # The program has seen this one come, so it must see it go.
    posted.append(nigh.PeerLost(PEER))
    for event in posted:
        backlog.append(event)
    assert backlog.size < 110_000
    kept = drain(backlog)
    assert (kept[:100], kept[-1]) == (posted[:100], posted[-1])


def test_updates_are_merged_but_never_across_a_loss():
    def heard(decibels):
        return nigh.PeerUpdated(nigh.Peer(1, signal_strength=decibels))

    backlog = _backlog.Backlog()
    for event in (heard(-1), heard(-2), nigh.PeerLost(PEER), nigh.PeerFound(PEER), heard(-3)):
        backlog.append(event)
    assert [event.peer.signal_strength for event in drain(backlog)] == [-2, None, None, -3]


def test_a_central_that_writes_on_floods_it_and_ready_events_do_not(monkeypatch):
    monkeypatch.setattr(_backlog, "LIMIT_BYTES", 100_000)
    backlog = _backlog.Backlog(peripheral_entry)
    for _ in range(1000):
        backlog.append(nigh.ReadyToUpdate())
    assert drain(backlog) == [nigh.ReadyToUpdate()]
    for number in range(100):
        backlog.append(nigh.WriteRequest(nigh.Central(1), number, None, None, 0, bytes(512), False))
    assert backlog.flooded
    assert [event.request for event in drain(backlog)] == list(range(100))
    assert not backlog.flooded
