"""Remembered peers on the wire, against a second implementation, honest and otherwise."""

import subprocess
import sys

import pytest
from application import SERVICE
from nearby import frames, identity
from nearby.advertisement import advertised
from nearby.extension import GCM, Extension
from nearby.identity import MEMORY, Identity
from nearby.schema import altered, pb

import nigh

REMEMBERING = Extension(SERVICE, features=GCM | MEMORY)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "nigh"


@pytest.fixture
def app(start_app, state):
    return start_app(state_directory=state)


def signed(mock, role=None, service=SERVICE):
    return identity.statement(service, role or mock.role, mock.secrets.raw_token)


def shake(app, role):
    """A mock that owes its proof, and holds nigh's."""
    mock = app.open(role, extension=REMEMBERING)
    mock.shake_hands()
    mock.their_proof = identity.receive(mock)
    return mock


def prove(app, mock, proof):
    mock.send(identity.frame(proof))
    return app.ask(mock)


def befriend(app, role, friend):
    """Returns the mock, once it is remembered, and the key that nigh gave it."""
    mock = shake(app, role)
    mock.proof = friend.proof(signed(mock))
    verify = prove(app, mock, mock.proof)
    assert verify.remembered is None
    assert app.manager.accept(verify)
    key = identity.receive(mock).key
    identity.check(mock.their_proof, key, signed(mock, mock.other_role))
    mock.send(identity.frame(friend.introduction()))
    mock.respond()
    mock.await_response()
    app.expect(nigh.Connected, mock)
    assert app.manager.remember(mock.handle, "friend")
    mock.link.close()
    app.expect(nigh.Disconnected, mock)
    return mock, key


@pytest.mark.parametrize("later_role", ["client", "server"])
def test_each_side_knows_the_other_again_after_a_restart(app, start_app, state, role, later_role):
    _, key = befriend(app, role, friend := Identity())
    app = start_app(state_directory=state)
    mock = shake(app, later_role)
    identity.check(mock.their_proof, key, signed(mock, mock.other_role))
    known = prove(app, mock, friend.proof(signed(mock))).remembered
    assert (known.id, known.name, known.service_id) == (friend.key[:8].hex(), "friend", SERVICE)
    assert nigh.remembered_peers(state) == [known]


FORGERIES = {
    "replayed": lambda friend, old, mock: old.proof,
    "for the other role": lambda friend, old, mock: friend.proof(signed(mock, mock.other_role)),
    "for another service": lambda friend, old, mock: friend.proof(signed(mock, service="other")),
    "by another key": lambda friend, old, mock: Identity().proof(signed(mock)),
    "the right hint, signed by another key": lambda friend, old, mock: altered(
        Identity().proof(signed(mock)), hint=identity.hint(friend.key, signed(mock))
    ),
    "the right hint alone": lambda friend, old, mock: pb.IdentityFrame(
        hint=identity.hint(friend.key, signed(mock))
    ),
    "empty": lambda friend, old, mock: pb.IdentityFrame(hint=b""),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_false_proof_is_a_stranger(app, role, forge):
    old, _ = befriend(app, role, friend := Identity())
    mock = shake(app, role)
    assert prove(app, mock, forge(friend, old, mock)).remembered is None


def test_a_proof_cannot_be_reflected_at_a_side_that_remembers_itself(app, start_app, state, role):
    introduce(app, start_app(state_directory=state))
    mock = shake(app, role)
    assert prove(app, mock, mock.their_proof).remembered is None


def dial(client, server):
    client.manager.request_address(f"127.0.0.1:{server.port}", "nigh")
    server.manager.accept(server.expect(nigh.Request))
    questions = {app: app.expect(nigh.Verify) for app in (client, server)}
    for app, verify in questions.items():
        app.manager.accept(verify)
    return questions


def introduce(client, server):
    for app in dial(client, server):
        assert app.manager.remember(app.expect(nigh.Connected).peer)
    client.manager.disconnect_all()
    for app in (client, server):
        app.expect(nigh.Disconnected)


def test_a_relay_in_the_middle_gives_two_codes_and_two_strangers(start_app, tmp_path):
    alice, bob = (start_app(state_directory=tmp_path / name) for name in ("alice", "bob"))
    introduce(alice, bob)
    to_alice, to_bob = shake(alice, "server"), shake(bob, "client")
    hers = prove(alice, to_alice, to_bob.their_proof)
    his = prove(bob, to_bob, to_alice.their_proof)
    # The four digits are a hash of this, and so would be equal by chance once in a while.
    assert hers.fingerprint != his.fingerprint
    assert (hers.remembered, his.remembered) == (None, None)
    assert all(verify.remembered for verify in dial(alice, bob).values())


def test_the_command_asks_about_a_friend_that_was_found_under_another_name(app, spawn, state):
    befriend(app, "client", friend := Identity())
    app.manager.stop_advertising()
    listener = app.listener()
    words = "--service", SERVICE, "--interface", "lo", "--to", "FRND", "--text", "secret", "--json"
    with advertised(SERVICE, b"FRND", listener.port, nigh.Strategy.CLUSTER):
        sender = spawn(
            *(sys.executable, "-m", "nigh", "send", *words),
            env={"XDG_STATE_HOME": state.parent},
            stdin=subprocess.DEVNULL,
        )
        mock = app.adopt(listener.accept(), "server")
    mock.extension = Extension(SERVICE, GCM | MEMORY, endpoint_id=b"FRND", endpoint_info=b"friend")
    mock.open()
    mock.shake_hands()
    mock.send(identity.frame(friend.proof(signed(mock))))
    sender.expect_json(event="verify", name="friend", remembered=False)
    sender.finish(3)
    assert "is remembered as friend" in sender.errors[0]


def test_a_stranger_learns_nothing_that_lasts(app, role):
    _, key = befriend(app, role, Identity())
    proofs = []
    for _ in range(2):
        mock = shake(app, role)
        assert app.manager.reject(prove(app, mock, Identity().proof(signed(mock))))
        assert [each.type for each in mock.receive_until_closed()] == [frames.RESPONSE]
        app.expect(nigh.ConnectionFailed, mock)
        assert not app.manager.remember(mock.handle)
        proofs.append(mock.their_proof.SerializeToString())
    assert all(key[:8] not in proof for proof in proofs)
    assert not any(proofs[0][at : at + 8] in proofs[1] for at in range(len(proofs[0]) - 8))


def test_a_peer_that_was_not_accepted_cannot_be_remembered_by_sending_its_key(app, role):
    mock, pushy = shake(app, role), Identity()
    verify = prove(app, mock, pushy.proof(signed(mock)))
    mock.send(identity.frame(pushy.introduction()))
    mock.ping()
    assert not app.manager.remember(verify.peer)


def test_nobody_can_be_remembered_under_the_key_of_another(app, role):
    mock = shake(app, role)
    prove(app, mock, Identity().proof(signed(mock)))
    mock.send(identity.frame(Identity().introduction()))
    app.expect_end(mock, nigh.ConnectionFailed, nigh.Reason.PROTOCOL_ERROR)


@pytest.mark.parametrize(
    "first",
    [
        frames.response(True),
        identity.frame(pb.IdentityFrame(key=bytes(32))),
        identity.frame(pb.IdentityFrame(hint=bytes(17))),
        identity.frame(pb.IdentityFrame(hint=bytes(16), signature=bytes(65))),
    ],
    ids=["a response", "a key", "a long hint", "a long signature"],
)
def test_anything_but_a_proof_ends_the_attempt(app, first):
    mock = shake(app, "server")
    mock.send(first)
    app.expect_end(mock, nigh.ConnectionFailed, nigh.Reason.PROTOCOL_ERROR)


def test_callers_that_withhold_their_proofs_make_the_next_code_suspect(app):
    for number in range(17):
        mock = app.open("client", extension=REMEMBERING, endpoint_id=b"H%03d" % number)
        mock.shake_hands()
        identity.receive(mock)
    assert app.meet("client")[1].suspect


@pytest.mark.parametrize("extension", [None, Extension(SERVICE)], ids=["Google", "no memory"])
def test_other_peers_connect_as_before_and_nothing_is_written(app, state, role, extension):
    app.exchange(mock := app.connect(role, extension))
    assert not app.manager.remember(mock.handle)
    assert not state.exists()
