"""The upgrade against the Python peer of Tests/interop, which starts on RFCOMM."""

import contextlib
import os
import select
from types import SimpleNamespace

import pytest

import nigh
from nigh import Medium

from . import rfcomm
from .sides import SERVICE, content

# What is checked here does not depend on bluetoothd.
pytestmark = pytest.mark.bluez("5.82")
both_ciphers = pytest.mark.parametrize(
    "extended", [False, pytest.param(True, marks=pytest.mark.long)], ids=["google", "extended"]
)
DATA = content(40_000)
HALF = len(DATA) // 2


@pytest.fixture(scope="module")
def nearby():
    """Protobuf takes seconds to load under emulation, so only these tests do that."""
    from interop.nearby import extension, frames, link, peer, schema, upgrade

    return SimpleNamespace(
        frames=frames,
        upgrade=upgrade,
        pb=schema.pb,
        Extension=extension.Extension,
        Link=link.Link,
        Listener=link.Listener,
        Peer=peer.Peer,
    )


@pytest.fixture
def app(start, network, hosts):
    """nigh at 192.0.2.1, with no way to find a peer on the LAN."""
    network.link(*hosts)
    return start(0, mediums=Medium.LAN | Medium.CLASSIC)


def establish(nearby, app, connection, role, extended):
    mock = nearby.Peer(app.enter_context(contextlib.closing(nearby.Link(connection))), role)
    mock.extension = nearby.Extension(SERVICE) if extended else None
    mock.open(mediums=[nearby.frames.WIFI_LAN, nearby.frames.BLUETOOTH])
    mock.shake_hands()
    if role == "client":
        app.call("accept", app.expect(nigh.Request))
    question = app.expect(nigh.Verify, raw_token=mock.secrets.raw_token)
    app.call("accept", question)
    mock.respond()
    mock.await_response()
    app.peer = app.expect(nigh.Connected, medium=Medium.CLASSIC).peer
    return mock


@contextlib.contextmanager
def payloads_under_way(nearby, app, mock, directory):
    """Half of a payload goes each way before the block, and half after. Yields one more chunk."""
    frames = nearby.frames
    header = frames.header(frames.FILE, len(DATA), file_name=b"data.bin")
    mock.send(frames.chunk(header, 0, DATA[:HALF]))
    app.manager.receive_into_directory(app.expect(nigh.Offer), directory)
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as reader, open(write_end, "wb", buffering=0) as writer:
        stream = app.manager.send_stream(app.peer, reader).payload
        writer.write(DATA[:HALF])
        mock.receive_until(lambda: stream in mock.payloads)
        yield frames.chunk(header, HALF, DATA[HALF : HALF + 1])
        app.expect(nigh.MediumChanged, medium=Medium.LAN)
        writer.write(DATA[HALF:])
    mock.send(
        frames.chunk(header, HALF + 1, DATA[HALF + 1 :]), frames.last_chunk(header, len(DATA))
    )
    assert mock.await_payload(stream).data == DATA
    assert app.expect(nigh.Received).path.read_bytes() == DATA


@both_ciphers
def test_nigh_hosts(rig, nearby, app, hosts, tmp_path, extended):
    frames, upgrade = nearby.frames, nearby.upgrade
    app.call("start_advertising", "nigh")
    app.expect(nigh.Advertising, medium=Medium.CLASSIC)
    mock = establish(nearby, app, rfcomm.dial(*rig.adapters[1::-1]), "client", extended)
    path, [(address, port)] = upgrade.await_offer(mock)
    assert address == "192.0.2.1"

    def call():
        with hosts[1].entered():
            return app.enter_context(contextlib.closing(nearby.Link.dial(port, address)))

    own = mock.request.endpoint_id
    impostors = [
        {"endpoint_id": b"NOPE"},
        {"endpoint_id": own, "supports_disabling_encryption": True},
        *([{"endpoint_id": own}] if extended else []),
    ]
    for impostor in impostors:
        stranger = call()
        stranger.send(frames.upgrade(frames.INTRODUCTION, introduction=impostor))
        assert stranger.receive_until_closed() == []

    with payloads_under_way(nearby, app, mock, tmp_path) as straggler:
        upgrade.introduce(mock, new := call(), path)
        upgrade.switch(mock, new, straggler)


@both_ciphers
def test_nigh_joins(rig, nearby, app, hosts, tmp_path, extended):
    frames, upgrade = nearby.frames, nearby.upgrade
    advertiser = rfcomm.Advertiser(rig, rig.adapters[1])
    app.call("start_discovery")
    found = app.expect(nigh.PeerFound).peer
    app.call("stop_discovery")
    assert app.call("request", found, "nigh")
    mock = establish(nearby, app, advertiser.accept(), "server", extended)
    assert mock.request.mediums == [frames.WIFI_LAN, frames.BLUETOOTH]

    def listen(host, address):
        with host.entered():
            return app.enter_context(contextlib.closing(nearby.Listener(address)))

    listener, inside = listen(hosts[1], "192.0.2.2"), listen(hosts[0], "0.0.0.0")
    declined = [
        nearby.pb.UpgradePath(medium=frames.WIFI_HOTSPOT).SerializeToString(),
        upgrade.lan_path("127.0.0.1", inside.port),
        upgrade.lan_path("192.0.2.1", inside.port),
        upgrade.lan_path("192.0.2.2", 1024),
    ]
    for path in declined:
        mock.send(frames.upgrade(frames.PATH_AVAILABLE, path))
        assert upgrade.await_step(mock, frames.UPGRADE_FAILURE).path == path
    assert select.select([inside.socket], [], [], 0)[0] == []

    with payloads_under_way(nearby, app, mock, tmp_path) as straggler:
        path = upgrade.lan_path("192.0.2.2", listener.port)
        mock.send(frames.upgrade(frames.PATH_AVAILABLE, path))
        new = app.enter_context(contextlib.closing(listener.accept()))
        upgrade.acknowledge(mock, new, path)
        upgrade.switch(mock, new, straggler)
