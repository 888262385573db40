"""The records of a connection that agreed on AES-256-GCM."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from .schema import encode
from .ukey2 import derive
from .validator import Violation

SALT = b"nigh v1"
TAG_LENGTH = 16
KEY_LIFETIME = 2**36


class GcmDirection:
    """The key and the count of what one side, "client" or "server", sends."""

    def __init__(self, secrets, sender, key_lifetime=KEY_LIFETIME):
        self.key = derive(secrets.next_secret, SALT, f"gcm {sender}".encode())
        self.counter = 0
        self._key_lifetime = key_lifetime
        self._key_use = 0

    def seal(self, frame, length=None):
        """`length` stands in for the record's true length in the associated data."""
        plain = encode(frame)
        prefix = (length or len(plain) + TAG_LENGTH).to_bytes(4, "big")
        record = AESGCM(self.key).encrypt(self._nonce(), plain, prefix)
        self._advance(plain)
        return record

    def open(self, record):
        try:
            plain = AESGCM(self.key).decrypt(self._nonce(), record, len(record).to_bytes(4, "big"))
        except InvalidTag:
            raise Violation("the tag must match") from None
        self._advance(plain)
        return plain

    def _nonce(self):
        return bytes(4) + self.counter.to_bytes(8, "big")

    def _advance(self, plain):
        self.counter += 1
        self._key_use += len(plain)
        if self._key_use >= self._key_lifetime:
            self.key = derive(self.key, SALT, b"rekey")
            self._key_use = 0
