"""The proofs by which remembered peers know each other, as docs/extensions.md gives them."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from .extension import FIELD
from .schema import encode, pb, raw_field
from .ukey2 import sha256
from .validator import demand

MEMORY = 4


def statement(service_id, role, raw_token):
    return b"nigh identity 1 " + role.encode() + sha256(service_id.encode()) + raw_token


def hint(key, signed):
    return sha256(key + signed)[:16]


def frame(body):
    return raw_field(1, 1) + raw_field(2, raw_field(FIELD, raw_field(1, encode(body))))


def receive(mock):
    """The next frame's body, which must be about an identity."""
    outer = pb.OfflineFrame.FromString(mock.incoming.open(mock.link.receive())).v1
    body = pb.ExtensionFrame.FromString(outer.nigh)
    demand(body.HasField("identity"), "an identity frame must come next")
    demand(not outer.HasField("type"), "it must have no type")
    return body.identity


def check(proof, key, signed):
    demand(proof.hint == hint(key, signed), "the hint must be that of the key")
    Ed25519PublicKey.from_public_bytes(key).verify(proof.signature, signed)


class Identity:
    def __init__(self):
        self._private = Ed25519PrivateKey.generate()
        self.key = self._private.public_key().public_bytes_raw()

    def proof(self, signed):
        return pb.IdentityFrame(hint=hint(self.key, signed), signature=self._private.sign(signed))

    def introduction(self):
        return pb.IdentityFrame(key=self.key)
