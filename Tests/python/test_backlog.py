"""Unread events stay within bounds while a call waits, however long that is."""

import nigh
from nigh import _backlog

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
