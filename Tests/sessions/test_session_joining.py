"""Finding, inviting and parting, through the Python API and so the C one."""

import asyncio
import os

import pytest

import nigh
from support import PATIENCE_S, wait_until

from .members import CONNECTED, NOT_CONNECTED, Member


@pytest.mark.parametrize(
    ("service_type", "rule"),
    [
        ("", "1 to 15"),
        ("a" * 16, "1 to 15"),
        ("Chat", "lower-case"),
        ("caf\u00e9", "lower-case"),
        ("123", "one letter"),
        ("-a", "begin with a hyphen"),
        ("a-", "end with a hyphen"),
        ("a--b", "beside another"),
        ("a\0b", "NUL"),
    ],
)
def test_a_bad_service_type_names_its_rule(service_type, rule):
    for check in (nigh.Session.validate_service_type, nigh.Session):
        with pytest.raises(nigh.InvalidArgumentError, match=rule):
            check(service_type)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"display_name": "\u00e9" * 32}, "63"),
        ({"peer_timeout": 0.5}, "peer timeout"),
        ({"reconnect_timeout": 1e6}, "reconnect timeout"),
        ({"identity_secret": bytes(31)}, "32"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        nigh.Session("test", interfaces="lo", **options)


def test_an_invitation_from_finding_to_leaving(member):
    alice, bob = member("Alice", agrees=()), member("Bob", agrees=())
    info = {"game": "Gr\u00fc\u00dfe", "empty": "", "long": "x" * 450}
    bob.start_advertising(info)
    alice.start_browsing()
    found = alice.expect(nigh.NearbyPeerFound)
    assert (found.peer.display_name, found.peer.identity) == ("Bob", None)
    assert (found.discovery_info, found.is_discovery_info_complete) == (info, True)
    assert found.mediums == nigh.Medium.LAN

    assert alice.invite(found.peer, b"\0table 4")
    assert alice.state(found.peer) is nigh.PeerState.CONNECTING
    invitation = bob.expect(nigh.Invitation, name="Alice", context=b"\0table 4")
    assert bob.accept(invitation)
    assert not bob.accept(invitation)
    ours, theirs = alice.expect(nigh.Verify), bob.expect(nigh.Verify)
    assert (ours.code, ours.incoming, theirs.incoming) == (theirs.code, False, True)
    assert alice.accept(ours)
    assert bob.accept(theirs)
    assert alice.joined("Bob") == found.peer
    assert bob.joined("Alice").identity == alice.local_peer.identity
    [listed] = alice.connected_peers()
    assert (listed, listed.identity) == (found.peer, bob.local_peer.identity)
    assert alice.medium(listed) is nigh.Medium.LAN

    bob.stop_advertising()
    alice.expect(nigh.PeerLost, name="Bob")
    assert alice.state(listed) is CONNECTED
    bob.send("bye")
    bob.leave()
    bob.expect(nigh.SessionLeft)
    assert alice.parted("Bob").reason is nigh.Reason.LEFT
    assert [message.data for message in alice.all(nigh.Message)] == [b"bye"]
    assert (alice.state(listed), alice.medium(listed)) == (NOT_CONNECTED, None)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("declined", nigh.Reason.REJECTED),
        ("canceled", nigh.Reason.CLOSED),
        ("ignored", nigh.Reason.TIMED_OUT),
    ],
)
def test_an_invitation_that_comes_to_nothing(member, ending, reason):
    alice, bob = member("Alice"), member("Bob", agrees=())
    bob.start_advertising()
    address = f"127.0.0.1:{bob.expect(nigh.Advertising).port}"
    peer = alice.invite_address(address, timeout=1.5 if ending == "ignored" else None)
    invitation = bob.expect(nigh.Invitation)
    if ending == "declined":
        assert bob.reject(invitation)
    else:
        assert ending == "ignored" or alice.cancel_invitation(peer)
        assert bob.expect(nigh.InvitationEnded, question=invitation.question).message
    assert alice.expect(nigh.PeerStateChanged, peer=peer, state=NOT_CONNECTED).reason is reason
    assert not bob.accept(invitation)
    assert not alice.cancel_invitation(peer)


def test_a_newcomer_is_vouched_for_vetted_and_dropped(member):
    alice, bob, carol = member("Alice", vets_members=True), member("Bob"), member("Carol")
    alice.bring(bob)
    bob.bring(carol)
    assert carol.expect(nigh.Verify).companions == 1
    admission = alice.expect(nigh.Admission, name="Carol")
    assert admission.sponsor.identity == bob.local_peer.identity
    assert alice.accept(admission)
    to_carol = alice.joined("Carol")
    carol.joined("Alice")
    assert len(alice.all(nigh.Verify)) == len(carol.all(nigh.Verify)) == 1

    assert alice.drop(to_carol)
    assert bob.parted("Carol").reason is nigh.Reason.DROPPED
    assert carol.parted("Bob").reason is nigh.Reason.EXPELLED
    assert not alice.drop(to_carol)


def test_an_admission_ends_when_another_member_drops_the_newcomer(member):
    alice, bob, carol = member("Alice", vets_members=True), member("Bob"), member("Carol")
    alice.bring(bob)
    to_carol, _ = bob.bring(carol)
    admission = alice.expect(nigh.Admission)
    assert bob.drop(to_carol)
    ended = alice.expect(nigh.AdmissionEnded, question=admission.question, peer=admission.peer)
    assert ended.reason is nigh.Reason.DROPPED
    assert ended.message
    assert not alice.accept(admission)


def test_of_two_sessions_alongside_one_advertises_and_browses_at_a_time(room):
    with nigh.Session(room, "Alice", interfaces="lo") as first, first.alongside() as second:
        for activity in ("advertising", "browsing"):
            getattr(first, f"start_{activity}")()
            with pytest.raises(nigh.InvalidStateError, match=f"already {activity}"):
                getattr(second, f"start_{activity}")()
            getattr(first, f"stop_{activity}")()
            getattr(second, f"start_{activity}")()


def test_a_secret_keeps_the_identity_and_a_name_does_not(member):
    secret = os.urandom(32)
    first, again = (member(name, identity_secret=secret).local_peer for name in "ab")
    assert first.identity == again.identity != member("a").local_peer.identity


def test_closing_tells_the_others(member):
    alice, bob = member("Alice"), member("Bob")
    alice.bring(bob)
    bob.send("last words")
    bob.close()
    assert alice.parted("Bob").reason is nigh.Reason.LEFT
    alice.expect(nigh.Message, data=b"last words")
    with pytest.raises(nigh.ClosedError):
        bob.send("more")


def test_a_session_alongside_is_a_group_of_its_own(member):
    host, bob, carol = member("Host", agrees=(nigh.Verify,)), member("Bob"), member("Carol")
    second = Member(host.alongside())
    assert second.local_peer.identity == host.local_peer.identity
    host.bring(bob)
    host.start_advertising()
    address = f"127.0.0.1:{host.expect(nigh.Advertising).port}"
    carol.invite_address(address)
    assert second.accept(host.expect(nigh.Invitation))
    second.joined("Carol")
    carol.joined("Host")
    bob.send("one")
    carol.send("two")
    assert (host.expect(nigh.Message).data, second.expect(nigh.Message).data) == (b"one", b"two")
    assert [[peer.name for peer in each.connected_peers()] for each in (host, second)] == [
        ["Bob"],
        ["Carol"],
    ]

    second.close()
    assert carol.parted("Host").reason is nigh.Reason.LEFT
    assert (second.closed, host.closed) == (True, False)
    with pytest.raises(nigh.ClosedError):
        second.send("gone")
    carol.invite_address(address)
    host.expect(nigh.Invitation)
    host.alongside()
    wait_until(lambda: len(host.session._ledger.natives) == 1, "both further sessions to be freed")


def test_asyncio(member, room, tmp_path):
    bob = member("Bob")
    bob.start_advertising()
    address = f"127.0.0.1:{bob.expect(nigh.Advertising).port}"
    (tmp_path / "notes").write_text("kept")

    async def run():
        async with nigh.AsyncSession(room, "Alice", interfaces="lo") as session:
            session.invite_address(address)
            async for event in session.events(PATIENCE_S):
                match event:
                    case nigh.Verify():
                        session.accept(event)
                    case nigh.PeerStateChanged(state=nigh.PeerState.CONNECTED):
                        assert await session.send("hello")
                        bob.joined("Alice")
                        bob.send_resource(tmp_path / "notes")
                    case nigh.Offer():
                        return await session.open_stream(event).read()

    assert asyncio.run(run()) == b"kept"
    bob.expect(nigh.Message, data=b"hello")
