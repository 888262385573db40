"""The UKEY2 handshake: its three messages, and the secrets and codes that come of them."""

import base64
import hashlib
import math
import os
from dataclasses import dataclass

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from .schema import encode, pb
from .validator import demand

ALERT, CLIENT_INIT, SERVER_INIT, CLIENT_FINISHED = range(1, 5)
BAD_MESSAGE, BAD_TYPE, BAD_ORDER, BAD_DATA = range(1, 5)
BAD_VERSION, BAD_RANDOM, BAD_CIPHER, BAD_NEXT_PROTOCOL, BAD_KEY = range(100, 105)
P256_SHA512, CURVE25519_SHA512 = 100, 200
NEXT_PROTOCOL = b"AES_256_CBC-HMAC_SHA256"
CURVE = ec.SECP256R1()


def sha256(data):
    return hashlib.sha256(data).digest()


def derive(secret, salt, info):
    return HKDF(hashes.SHA256(), 32, salt, info).derive(secret)


def wrap(kind, message):
    return encode(pb.Ukey2Message(type=kind, data=encode(message)))


def unwrap(kind, message_class, data):
    outer = pb.Ukey2Message.FromString(data)
    demand(outer.type == kind, f"expected UKEY2 message {kind}, not {outer}")
    return message_class.FromString(outer.data)


def signed_bytes(number):
    return number.to_bytes(number.bit_length() // 8 + 1, "big")


def public_key(x, y, kind=1):
    return pb.GenericPublicKey(type=kind, p256={"x": x, "y": y})


def parse_public_key(key):
    demand(key.type == 1, "the key must be P-256")
    coordinates = []
    for encoded in (key.p256.x, key.p256.y):
        demand(1 <= len(encoded) <= 33, "a coordinate has 1 to 33 bytes")
        demand(encoded[0] < 0x80, "Java reads a coordinate with its top bit set as negative")
        coordinates.append(int.from_bytes(encoded, "big"))
    return ec.EllipticCurvePublicNumbers(*coordinates, CURVE).public_key()


@dataclass(frozen=True)
class Secrets:
    raw_token: bytes
    next_secret: bytes

    @property
    def token(self):
        return base64.urlsafe_b64encode(self.raw_token)[:5].decode().upper()

    @property
    def code(self):
        # fmod keeps the dividend's sign, as C and Java do.
        total, factor = 0, 1
        for byte in memoryview(self.raw_token).cast("b"):
            total = int(math.fmod(total + byte * factor, 9973))
            factor = factor * 31 % 9973
        return f"{abs(total):04}"


class Handshake:
    """One side's part. It builds messages unwrapped, so that a test can alter them first."""

    def __init__(self, private_value=None, random=None):
        self.private_key = (
            ec.derive_private_key(private_value, CURVE)
            if private_value
            else ec.generate_private_key(CURVE)
        )
        self.random = random or os.urandom(32)
        self.point = self.private_key.public_key().public_numbers()
        self.public_key = public_key(signed_bytes(self.point.x), signed_bytes(self.point.y))

    def client_finished(self):
        return pb.Ukey2ClientFinished(public_key=self.public_key)

    def client_init(self, m3):
        commitment = {"cipher": P256_SHA512, "hash": hashlib.sha512(m3).digest()}
        return pb.Ukey2ClientInit(
            version=1, random=self.random, commitments=[commitment], next_protocol=NEXT_PROTOCOL
        )

    def server_init(self):
        return pb.Ukey2ServerInit(
            version=1, random=self.random, cipher=P256_SHA512, public_key=self.public_key
        )

    def finish_as_client(self, m1, m2):
        init = unwrap(SERVER_INIT, pb.Ukey2ServerInit, m2)
        _check_greeting(init)
        demand(init.cipher == P256_SHA512, "the cipher must be the one offered")
        return self._agree(init.public_key, m1 + m2)

    def finish_as_server(self, m1, m2, m3):
        init = unwrap(CLIENT_INIT, pb.Ukey2ClientInit, m1)
        _check_greeting(init)
        demand(init.next_protocol == NEXT_PROTOCOL, "the next protocol must be Google's")
        ciphers = {each.cipher for each in init.commitments}
        demand(ciphers <= {P256_SHA512, CURVE25519_SHA512}, "every cipher must be a known one")
        digests = [each.hash for each in init.commitments if each.cipher == P256_SHA512]
        demand(digests == [hashlib.sha512(m3).digest()], "the commitment must match")
        return self._agree(unwrap(CLIENT_FINISHED, pb.Ukey2ClientFinished, m3).public_key, m1 + m2)

    def exchange(self, their_key):
        return self.private_key.exchange(ec.ECDH(), parse_public_key(their_key))

    def _agree(self, their_key, transcript):
        shared = sha256(self.exchange(their_key))
        return Secrets(
            raw_token=derive(shared, b"UKEY2 v1 auth", transcript),
            next_secret=derive(shared, b"UKEY2 v1 next", transcript),
        )


def _check_greeting(init):
    demand(init.version == 1, "the UKEY2 version must be 1")
    demand(len(init.random) == 32, "the random must have 32 bytes")
