"""The encrypted records that carry frames once both sides have accepted."""

import hmac
import os

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from .schema import encode, pb
from .ukey2 import derive, sha256
from .validator import demand

METADATA = pb.SecureMetadata(type=13, version=1)


def record_header(iv):
    return pb.SecureHeader(signature_scheme=1, encryption_scheme=2, iv=iv, metadata=METADATA)


def _run(stage, data):
    return stage.update(data) + stage.finalize()


class Direction:
    """The keys and the count of what one side, "client" or "server", sends."""

    def __init__(self, secrets, sender):
        key = derive(secrets.next_secret, sha256(b"D2D"), sender.encode())
        self.aes_key = derive(key, sha256(b"SecureMessage"), b"ENC:2")
        self.hmac_key = derive(key, sha256(b"SecureMessage"), b"SIG:1")
        self.sequence = 0
        self._used_ivs = set()

    def seal(self, frame, iv=None):
        iv = iv or os.urandom(16)
        return self.sign(record_header(iv), self.encrypt(self.number(frame), iv))

    def number(self, frame):
        self.sequence += 1
        return encode(pb.DeviceToDeviceMessage(frame=encode(frame), sequence_number=self.sequence))

    def encrypt(self, plain, iv, pad=True):
        padded = _run(PKCS7(128).padder(), plain) if pad else plain
        return _run(self._cipher(iv).encryptor(), padded)

    def sign(self, header, body):
        signed = encode(pb.HeaderAndBody(header=header, body=body))
        return encode(pb.SecureMessage(header_and_body=signed, signature=self._mac(signed)))

    def open(self, record):
        outer = pb.SecureMessage.FromString(record)
        demand(outer.signature == self._mac(outer.header_and_body), "the signature must match")
        signed = pb.HeaderAndBody.FromString(outer.header_and_body)
        iv = signed.header.iv
        demand(signed.header == record_header(iv), "the record header must be Google's")
        demand(iv not in self._used_ivs, "each record needs a fresh IV")
        self._used_ivs.add(iv)
        padded = _run(self._cipher(iv).decryptor(), signed.body)
        message = pb.DeviceToDeviceMessage.FromString(_run(PKCS7(128).unpadder(), padded))
        self.sequence += 1
        demand(message.sequence_number == self.sequence, "records must count from 1, by ones")
        return message.frame

    def _cipher(self, iv):
        return Cipher(algorithms.AES(self.aes_key), modes.CBC(iv))

    def _mac(self, data):
        return hmac.digest(self.hmac_key, data, "sha256")
