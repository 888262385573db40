"""Seeded mutations of valid frames never crash the host."""

import contextlib
import random

import pytest
from nearby import frames, ukey2
from nearby.frames import BYTES, FILE, STREAM
from nearby.link import Closed
from nearby.schema import encode, raw_field


def conversation(rng):
    """Valid frames of every kind, under so few IDs that they run into each other."""
    for kind in (BYTES, FILE, STREAM):
        size = frames.UNKNOWN_SIZE if kind == STREAM else 8
        names = {"file_name": b"name.txt", "parent_folder": b"a/./b", "modified_millis": 10**12}
        header = frames.header(kind, size, id=rng.randint(1, 3), **names)
        yield from frames.chunks(header, b"12345678", 4)
        yield frames.control(header, rng.randint(1, 3), 4)
    yield frames.keep_alive(1)
    yield frames.upgrade(frames.PATH_AVAILABLE, raw_field(1, frames.WIFI_LAN))
    yield frames.response()
    yield frames.request(endpoint_id=b"SEED", nonce=1)
    yield frames.disconnection(request_safe=True, ack_safe=True)


def mutate_bytes(rng, frame):
    data = bytearray(encode(frame))
    position = rng.randrange(len(data))
    replacement = rng.choice([b"", b"\0", b"\xff" * 9 + b"\1", rng.randbytes(1)])
    data[position : position + rng.choice([0, 1, 1, 1, len(data)])] = replacement
    return bytes(data)


def mutate_field(rng, message):
    """Drops a field or gives it an extreme value, so that the frame still parses."""
    fields = [each for each in message.ListFields() if not each[0].is_repeated]
    weights = [8 if field.message_type else 1 for field, _ in fields]
    [(field, value)] = rng.choices(fields, weights)
    if field.message_type and value.ListFields() and rng.random() < 0.95:
        mutate_field(rng, value)
    elif rng.random() < 0.2:
        message.ClearField(field.name)
    elif isinstance(value, bytes):
        setattr(message, field.name, bytes(rng.choices(b"./\\a\0\xcc\x81", k=rng.randrange(12))))
    else:
        extreme = rng.choice([0, 1, 2, 3, -1, -2, 2**31, 2**63 - 1, 2**63 - 4, -(2**63)])
        message.MergeFromString(raw_field(field.number, extreme))
    return message


def sometimes_mutate(rng, message):
    if rng.random() < 0.8:
        return message
    return rng.choice([mutate_bytes, mutate_field, mutate_field])(rng, message)


@pytest.mark.parametrize("rounds", [500, pytest.param(20_000, marks=pytest.mark.long)])
def test_mutated_frames_never_crash_the_host(saving_host, tmp_path, rounds):
    survived = 0
    for seed in range(rounds):
        rng = random.Random(seed)
        peer = saving_host.connect()
        script = list(conversation(rng))[: rng.randint(3, 17)]
        with contextlib.closing(peer.link), contextlib.suppress(Closed):
            peer.send(*(sometimes_mutate(rng, each) for each in script))
            peer.ping()
            survived += 1
        assert saving_host.process.running, f"seed {seed}"
    assert 0 < survived < rounds
    saving_host.check_unharmed()
    saving_host.check_descriptors_return()
    assert list(tmp_path.iterdir()) == [tmp_path / "inbox"]


def test_mutated_set_up_frames_never_crash_the_host(host):
    answered = 0
    for seed in range(500):
        rng = random.Random(seed)
        peer = host.dial()
        handshake = ukey2.Handshake(seed + 1, bytes(32))
        m3 = ukey2.wrap(ukey2.CLIENT_FINISHED, sometimes_mutate(rng, handshake.client_finished()))
        m1 = ukey2.wrap(ukey2.CLIENT_INIT, sometimes_mutate(rng, handshake.client_init(m3)))
        request = frames.request(endpoint_id=b"%04d" % seed, nonce=1)
        with contextlib.closing(peer.link):
            response = sometimes_mutate(rng, frames.response())
            peer.link.send(sometimes_mutate(rng, request), m1, m3, response)
            answered += bool(peer.link.hang_up())
        assert host.process.running, f"seed {seed}"
    assert 0 < answered < 500
    host.check_unharmed()
    host.check_descriptors_return()
