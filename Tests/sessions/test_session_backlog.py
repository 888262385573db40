"""What strangers can make a Python program hold while it reads no events."""

import nigh
from nigh._backlog import LIMIT_BYTES, Backlog
from nigh._session_backlog import session_entry


def test_past_the_limit_questions_and_sightings_that_end_unseen_leave_nothing():
    backlog, peer = Backlog(session_entry), nigh.SessionPeer(1)
    filling = nigh.Message(peer, bytes(LIMIT_BYTES), 0)
    backlog.append(filling)
    for number in range(2, 100):
        stranger = nigh.SessionPeer(number)
        backlog.append(nigh.NearbyPeerFound(stranger, {"a": "b"}, True, nigh.Medium.LAN), 1)
        backlog.append(nigh.Invitation(stranger, number, b"context"), 1)
        backlog.append(nigh.InvitationEnded(stranger, number, nigh.Reason.LEFT, ""), 1)
        backlog.append(nigh.Admission(stranger, 100 + number, peer), 1)
        backlog.append(nigh.AdmissionEnded(stranger, 100 + number, nigh.Reason.DROPPED, ""), 1)
        backlog.append(nigh.PeerLost(stranger), 1)
    seen_before = nigh.InvitationEnded(peer, 1, nigh.Reason.LEFT, "")
    backlog.append(seen_before, 1)

    taken = []
    for lane in (1, 0):
        while backlog.has(lane):
            backlog.take(taken, lane)
    assert taken == [seen_before, filling]
    assert backlog.size == 0
