"""Quick Share's numbers, endpoint info, QR code and frames, and what Google demands of them."""

import base64
import os
import secrets
from dataclasses import dataclass, field

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from . import frames
from .schema import pb
from .ukey2 import CURVE, derive
from .validator import demand, demand_fields, demand_text

SERVICE = "NearbySharing"
POINT_TO_POINT = 3

INTRODUCTION, RESPONSE, KEY_ENCRYPTION, KEY_RESULT, CERTIFICATES, CANCEL, PROGRESS = range(1, 8)
ACCEPT, REJECT, NO_SPACE, UNSUPPORTED, TIMED_OUT = range(1, 6)
SUCCESS, FAIL, UNABLE = range(1, 4)
IMAGE, VIDEO, APP, AUDIO, DOCUMENT = range(1, 6)
TEXT, URL, ADDRESS, PHONE_NUMBER = range(1, 5)
PHONE, TABLET, LAPTOP = range(1, 4)
ORDINARY_SHARE = 1
HIDDEN = 0x10
QR_RECORD, VENDOR_RECORD = 1, 2
QR_PREFIX = "https://quickshare.google/qrcode#key="


@dataclass
class Info:
    """What a device says about itself. Without a name it is hidden."""

    name: str | None = "Pixel"
    device_type: int = PHONE
    records: dict = field(default_factory=dict)

    def __bytes__(self):
        data = bytes([self.device_type << 1 | HIDDEN * (self.name is None)]) + os.urandom(16)
        if self.name is not None:
            data += _with_length(self.name.encode())
        return data + b"".join(bytes([n]) + _with_length(v) for n, v in self.records.items())

    @classmethod
    def parse(cls, data):
        demand(len(data) >= 17, "an info has 17 bytes or more")
        demand(data[0] >> 5 <= 1 and not data[0] & 1, "the version and the spare bit must be known")
        info, rest = cls(None, data[0] >> 1 & 7), data[17:]
        if not data[0] & HIDDEN:
            name, rest = _split(rest)
            demand(name, "a visible device needs a name")
            info.name = name.decode()
        while rest:
            info.records[rest[0]], rest = _split(rest[1:])
        return info


def _with_length(value):
    return bytes([len(value)]) + value


def _split(data):
    demand(data and data[0] < len(data), "a field must not overrun the info")
    return data[1 : 1 + data[0]], data[1 + data[0] :]


class ScannedCode:
    """A sender's QR code, as the receiver that scanned it uses it."""

    def __init__(self, url):
        demand(url.startswith(QR_PREFIX), "the code must be Google's URL")
        key = base64.urlsafe_b64decode(url.removeprefix(QR_PREFIX) + "=")
        demand(len(key) == 35 and key[:3] == b"\0\0\2", "the key must be a bare X, with an even Y")
        self._public_key = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, key[2:])
        # A shorter HKDF output is the start of a longer one.
        self.token = derive(key, None, b"advertisingContext")[:16]
        self._name_key = derive(key, None, b"encryptionKey")[:16]

    def visible(self, name):
        return Info(name, records={QR_RECORD: self.token})

    def hidden(self, name):
        nonce = os.urandom(12)
        sealed = AESGCM(self._name_key).encrypt(nonce, name.encode(), self.token)
        return Info(None, records={QR_RECORD: nonce + sealed})

    def verify(self, signature, raw_token):
        """Raises unless the owner of the code signed this connection."""
        demand(len(signature) == 64, "a signature is r and s, of 32 bytes each")
        r, s = (int.from_bytes(half, "big") for half in (signature[:32], signature[32:]))
        encoded = utils.encode_dss_signature(r, s)
        self._public_key.verify(encoded, raw_token, ec.ECDSA(hashes.SHA256()))


def new_id():
    """Android's are any 64 bits, so half are negative."""
    return secrets.randbits(64) - 2**63 or 1


@dataclass
class File:
    """`offered` and `header` replace fields of the introduction and of the payload's header."""

    name: bytes
    data: bytes
    folder: bytes | None = None
    offered: dict = field(default_factory=dict)
    header: dict = field(default_factory=dict)
    payload_id: int = field(default_factory=new_id)

    def metadata(self):
        fields = {"name": self.name, "parent_folder": self.folder, "size": len(self.data)}
        fields |= {"type": IMAGE, "mime_type": b"image/jpeg", "id": new_id()}
        return pb.FileMetadata(payload_id=self.payload_id, **fields | self.offered)

    def frames(self, chunk_size=None):
        fields = {"id": self.payload_id, "file_name": self.name, "parent_folder": self.folder}
        header = frames.header(frames.FILE, len(self.data), **fields | self.header)
        return list(frames.chunks(header, self.data, chunk_size))


@dataclass
class Text:
    data: bytes
    kind: int = TEXT
    offered: dict = field(default_factory=dict)
    payload_id: int = field(default_factory=new_id)

    def metadata(self):
        fields = {"title": self.data[:32], "type": self.kind, "size": len(self.data)}
        return pb.TextMetadata(payload_id=self.payload_id, id=new_id(), **fields | self.offered)

    def frames(self, chunk_size=None):
        header = frames.header(frames.BYTES, len(self.data), id=self.payload_id)
        return list(frames.chunks(header, self.data, chunk_size))


def frame(kind, **body):
    return pb.ShareFrame(version=1, v1={"type": kind, **body})


def key_encryption():
    noise = {"signed_data": os.urandom(72), "secret_id_hash": os.urandom(6)}
    return frame(KEY_ENCRYPTION, key_encryption=noise)


def key_result(status=UNABLE):
    return frame(KEY_RESULT, key_result={"status": status})


def introduction(*items, **fields):
    lists = {
        "files": [item.metadata() for item in items if isinstance(item, File)],
        "texts": [item.metadata() for item in items if isinstance(item, Text)],
    }
    return frame(INTRODUCTION, introduction={"start_transfer": True} | lists | fields)


def response(status):
    return frame(RESPONSE, response={"status": status})


def parse(data):
    """The ShareV1Frame in `data`. A frame that only nigh knows must never reach a phone."""
    outer = pb.ShareFrame.FromString(data)
    demand(outer.version == 1, "the sharing version must be 1")
    known = (INTRODUCTION, RESPONSE, KEY_ENCRYPTION, KEY_RESULT, CANCEL)
    demand(outer.v1.type in known, f"sharing frame type {outer.v1.type} must be Google's")
    if outer.v1.type == INTRODUCTION:
        _check_introduction(outer.v1.introduction)
    return outer.v1


def _check_introduction(offer):
    """Google's rules, and those of Galaxy phones."""
    items = [*offer.files, *offer.texts]
    demand(items, "an introduction must offer something")
    demand(offer.start_transfer, "an introduction must start the transfer")
    demand(offer.use_case == ORDINARY_SHARE, "an introduction must state its use case")
    demand(all(item.size > 0 for item in items), "one empty item voids the whole share")
    for name in ("id", "payload_id"):
        values = {getattr(item, name) for item in items} - {0}
        demand(len(values) == len(items), f"each item needs its own {name}")
    for file in offer.files:
        demand_fields(file, "name", "mime_type")
        demand_text(file.name, "a file name", b"/", b"\\", b":", b"\0")
        demand_text(file.parent_folder, "a folder", b"..", b":", b"\0")
    for text in offer.texts:
        demand_text(text.title, "a title")
