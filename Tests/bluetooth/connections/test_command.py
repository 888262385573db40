"""`nigh send` and `nigh receive` between two hosts that share no network."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

from .sides import SERVICE, TRANSFER_S, content, lay_cable, received_over_lan

TEXT = "h\u00e9llo \U0001f44b"
MEGABYTE = 1 << 20
long = pytest.mark.long


@pytest.fixture
def command(rig, hosts, tmp_path):
    def start(number, verb, *arguments, **options):
        words = [sys.executable, "-m", "nigh", verb, "--service", SERVICE, "--json", "--yes"]
        words += ["--adapter", rig.adapters[number].name, "--timeout", TRANSFER_S, *arguments]
        return hosts[number].spawn(*words, env={"XDG_STATE_HOME": tmp_path / "state"}, **options)

    return start


def events(process, kind):
    return [event for event in map(json.loads, process.lines) if event["event"] == kind]


def digest(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("medium", "size"),
    [
        pytest.param("ble", MEGABYTE // 8, marks=pytest.mark.quick_on("5.82")),
        pytest.param("ble-gatt", MEGABYTE // 64, marks=pytest.mark.quick_on("5.66")),
        pytest.param("classic", MEGABYTE, marks=pytest.mark.quick_on("5.66")),
        pytest.param("ble", MEGABYTE, marks=long),
        pytest.param("ble-gatt", MEGABYTE, marks=long),
    ],
)
def test_text_a_stream_and_a_file_cross(command, tmp_path, medium, size):
    file, stream = tmp_path / "photo.bin", tmp_path / "stdin"
    file.write_bytes(content(size))
    stream.write_bytes(content(size // 8 + 1))
    receiver = command(0, "receive", "--medium", medium, "--once", "--dir", tmp_path / "inbox")
    with stream.open("rb") as stdin:
        sender = command(1, "send", "--medium", medium, "--text", TEXT, "-", file, stdin=stdin)
    sender.finish(timeout=TRANSFER_S + size // 2000)
    receiver.finish()

    (first,), (second,) = events(sender, "verify"), events(receiver, "verify")
    assert (first["code"], first["fingerprint"]) == (second["code"], second["fingerprint"])
    for side in (sender, receiver):
        assert [event["medium"] for event in events(side, "connected")] == [medium]
        assert events(side, "medium") == []
    received = {event["kind"]: event for event in events(receiver, "received")}
    assert received["bytes"]["text"] == TEXT
    assert digest(received["stream"]["path"]) == digest(stream)
    assert digest(tmp_path / "inbox" / file.name) == digest(file)


@long
def test_by_default_a_file_starts_on_ble_and_ends_on_a_lan_raised_half_way(
    command, network, hosts, tmp_path
):
    file, size = tmp_path / "film.bin", 8 * MEGABYTE
    file.write_bytes(content(size))
    plug_in = lay_cable(network, *hosts)
    receiver = command(0, "receive", "--once", "--dir", tmp_path / "inbox")
    sender = command(1, "send", file)
    assert receiver.expect_json(TRANSFER_S, event="connected")["medium"] == "ble"
    while receiver.expect_json(event="progress")["done"] < size / 2:
        pass
    plug_in()
    sender.finish(timeout=TRANSFER_S)
    receiver.finish()

    for side in (sender, receiver):
        assert [event["medium"] for event in events(side, "medium")] == ["lan"]
    assert size / 8 < received_over_lan(hosts[0]) < size * 0.6
    assert digest(tmp_path / "inbox" / file.name) == digest(file)
