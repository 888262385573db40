"""The mock peer is the yardstick, so it is first measured against Google's own bytes."""

import collections
import json

import gcm_vectors
import pytest
from nearby import frames, ukey2
from nearby.peer import Peer
from nearby.schema import altered, encode, pb
from nearby.validator import Violation, parse_frame

from support import ROOT

VECTORS = ROOT / "Tests" / "vectors"


def load(name):
    return json.loads((VECTORS / f"{name}.json").read_text())


TRANSCRIPTS = {
    f"{role}-{transcript['name']}": transcript
    for role in ("client", "server")
    for transcript in load(f"transcripts-{role}")
}


class RecordedLink:
    """Plays the given frames, and keeps what is sent."""

    def __init__(self, incoming):
        self.incoming = list(incoming)
        self.sent = []

    def send(self, *messages):
        self.sent += map(encode, messages)

    def receive(self):
        return self.incoming.pop(0)


def wire(recorded_frames, sender):
    return [bytes.fromhex(each["wire"]) for each in recorded_frames if each["from"] == sender]


def replay_handshake(transcript):
    local = transcript["local"]
    handshake = ukey2.Handshake(int(local["private_key"], 16), bytes.fromhex(local["ukey2_random"]))
    link = RecordedLink(wire(transcript["frames"], "google"))
    peer = Peer(link, transcript["local_role"], handshake)
    recorded = wire(transcript["frames"][1:4], "local")
    unknown = b""
    if transcript["name"] == "unknown_fields":
        unknown = bytes.fromhex("9a0603010203c03e07")
    peer.open()
    peer.shake_hands(lambda message: encode(message) + unknown)
    assert link.sent[-len(recorded) :] == recorded
    return peer


@pytest.mark.parametrize("transcript", TRANSCRIPTS.values(), ids=TRANSCRIPTS)
def test_replays_a_connection_with_googles_engine(transcript):
    peer = replay_handshake(transcript)
    assert peer.secrets.raw_token.hex() == transcript["raw_token"]
    assert (peer.secrets.token, peer.secrets.code) == (transcript["token"], transcript["code"])

    for recorded in transcript["frames"][4:]:
        plain = bytes.fromhex(recorded.get("plain", recorded["wire"]))
        if recorded["from"] == "google":
            assert peer.receive() == pb.OfflineFrame.FromString(plain).v1
        elif "iv" in recorded:
            sealed = peer.outgoing.seal(plain, bytes.fromhex(recorded["iv"]))
            assert sealed.hex() == recorded["wire"]
        elif recorded["type"] == "CONNECTION_RESPONSE":
            peer.respond(parse_frame(plain).response.response == frames.ACCEPT)

    sent_by_google = {
        int(event["id"])
        for event in transcript["google"]["events"]
        if (event.get("from"), event.get("status")) == ("google", "success")
    }
    assert sent_by_google <= {key for key, payload in peer.payloads.items() if payload.whole}


def test_codes_match_googles():
    vectors = load("codes")
    computed = [ukey2.Secrets(bytes.fromhex(each["raw_token"]), b"") for each in vectors]
    assert [(each.token, each.code) for each in computed] == [
        (each["token"], each["code"]) for each in vectors
    ]


def test_the_gcm_vectors_are_the_mock_peers():
    assert load("gcm") == gcm_vectors.compute()


def test_the_gcm_vectors_change_keys_after_the_record_that_reaches_the_limit():
    def records_per_key(run):
        return list(collections.Counter(each["key"] for each in run["records"]).values())

    runs = [run for run in load("gcm")["runs"] if run["sender"] == "client"]
    assert list(map(records_per_key, runs)) == [[7], [2, 1, 1], [3, 1], [2, 2, 1], [1, 2]]


MESSAGE = frames.header(frames.BYTES, 2)
FILE = frames.header(frames.FILE, 2, file_name=b"a")


def data(header, **chunk):
    defaults = {"flags": 0, "offset": 0, "index": 0, "body": b"hi"}
    return frames.transfer(frames.DATA, header, chunk=defaults | chunk)


FAULTS = {
    "state its flags": data(MESSAGE, flags=None),
    "state its offset": data(MESSAGE, offset=None),
    "state its total_size": data(altered(MESSAGE, total_size=None)),
    "one chunk": data(MESSAGE, body=b"h"),
    "last chunk must be empty": data(FILE, flags=frames.LAST_CHUNK),
    "only the last chunk": data(FILE, body=b""),
    "size must be true": data(FILE, flags=frames.LAST_CHUNK, body=None),
    "contiguous": data(FILE, offset=1),
    "file name must not contain": data(altered(FILE, file_name=b"12:30")),
    "file name must be UTF-8": data(altered(FILE, file_name=b"\xff")),
    "folder must not contain": data(altered(FILE, parent_folder=b"a..b")),
    "not pass the size": frames.control(FILE, frames.PAYLOAD_ERROR, 3),
}


@pytest.mark.parametrize("rule", FAULTS)
def test_objects_to_a_frame_that_breaks_a_rule(rule):
    sender = replay_handshake(TRANSCRIPTS["client-accept"])
    receiver = Peer(RecordedLink([encode(frames.response())]), "server")
    receiver.use(sender.secrets)
    receiver.respond()
    receiver.await_response()
    receiver.link.incoming.append(sender.outgoing.seal(FAULTS[rule]))
    with pytest.raises(Violation, match=rule):
        receiver.receive()


def test_objects_to_an_unsigned_coordinate():
    point = replay_handshake(TRANSCRIPTS["client-top_bit"]).handshake.point
    with pytest.raises(Violation, match="negative"):
        ukey2.parse_public_key(
            ukey2.public_key(point.x.to_bytes(32, "big"), point.y.to_bytes(32, "big"))
        )
