"""The protocol's numbers, and builders for well-formed frames."""

import itertools
import secrets

from .schema import pb, raw_field

FRAME_LIMIT = 1_048_576
BYTES_LIMIT = 1_047_552
CHUNK_SIZE = 65_536

REQUEST, RESPONSE, PAYLOAD, UPGRADE, KEEP_ALIVE, DISCONNECTION = range(1, 7)
ACCEPT, REJECT = 1, 2
STATUS_REJECTED = 8004
BLUETOOTH, WIFI_HOTSPOT, BLE, WIFI_LAN = range(2, 6)
BLE_L2CAP = 10
PATH_AVAILABLE, LAST_WRITE, SAFE_TO_CLOSE, INTRODUCTION, UPGRADE_FAILURE = range(1, 6)
INTRODUCTION_ACK, PATH_REQUEST = 6, 7
DATA, CONTROL, PAYLOAD_ACK = 1, 2, 3
BYTES, FILE, STREAM = 1, 2, 3
PAYLOAD_ERROR, PAYLOAD_CANCELED, OBSOLETE_ACK = 1, 2, 3
LAST_CHUNK = 1
UNKNOWN_SIZE = -1

_endpoint_numbers = itertools.count()


def frame(kind, **body):
    return pb.OfflineFrame(version=1, v1=pb.V1Frame(type=kind, **body))


def unknown(kind):
    """A frame of a type that the schema does not list."""
    return raw_field(1, 1) + raw_field(2, raw_field(1, kind) + raw_field(kind + 1, b""))


def new_endpoint_id():
    return b"%04X" % next(_endpoint_numbers)


def request(**fields):
    """A connection request. A field given as None is left out."""
    defaults = {
        "endpoint_id": new_endpoint_id(),
        "endpoint_name": b"mock",
        "endpoint_info": b"mock",
        "nonce": secrets.randbits(31),
        "mediums": [WIFI_LAN],
    }
    return frame(REQUEST, request=defaults | fields)


def response(accept=True, **fields):
    defaults = {
        "status": 0 if accept else STATUS_REJECTED,
        "response": ACCEPT if accept else REJECT,
        "os_info": {"type": 1},
    }
    return frame(RESPONSE, response=defaults | fields)


def keep_alive(sequence_number=0, ack=False):
    return frame(KEEP_ALIVE, keep_alive={"ack": ack, "sequence_number": sequence_number})


def disconnection(request_safe=False, ack_safe=False):
    flags = {"request_safe_to_disconnect": request_safe, "ack_safe_to_disconnect": ack_safe}
    return frame(DISCONNECTION, disconnection=flags)


def upgrade(event, path=None, **fields):
    return frame(UPGRADE, upgrade={"event": event, "path": path, **fields})


def header(kind, size=UNKNOWN_SIZE, **fields):
    defaults = {"id": secrets.randbits(62) + 1, "type": kind, "total_size": size}
    return pb.PayloadHeader(**defaults | fields)


def transfer(packet_type, payload, **body):
    return frame(PAYLOAD, transfer={"packet_type": packet_type, "header": payload, **body})


def chunk(payload, offset, body, flags=0):
    return transfer(DATA, payload, chunk={"flags": flags, "offset": offset, "body": body})


def last_chunk(payload, offset, body=None):
    return chunk(payload, offset, body, LAST_CHUNK)


def control(payload, event, offset=0):
    return transfer(CONTROL, payload, control={"event": event, "offset": offset})


def chunks(payload, data, size=None):
    """All the frames of a payload."""
    size = size or (BYTES_LIMIT if payload.type == BYTES else CHUNK_SIZE)
    for offset in range(0, len(data), size):
        yield chunk(payload, offset, data[offset : offset + size])
    yield last_chunk(payload, len(data))
