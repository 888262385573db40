"""Whole connections between nigh and the Python peer of Tests/interop, on a BLE socket."""

import random

import nigh
from interop.nearby import frames
from interop.nearby.peer import Peer


def meet(party, socket, role, medium):
    """`role` is the Python peer's. Returns it, with what nigh knows it by as `handle`."""
    mock = Peer(socket, role)
    mock.open()
    mock.shake_hands()
    if role == "client":
        assert party.manager.accept(party.expect(nigh.Request))
    assert party.confirm().raw_token == mock.secrets.raw_token
    mock.respond()
    mock.await_response()
    mock.handle = party.expect(nigh.Connected, medium=medium).peer
    return mock


def exchange(party, mock, size=5):
    data = random.Random(size).randbytes(size)
    mock.send_payload(frames.BYTES, data, 512)
    party.expect(nigh.Message, peer=mock.handle, data=data)
    sent = party.manager.send_bytes(mock.handle, data[::-1])
    assert mock.await_payload(sent.payload).data == data[::-1]
