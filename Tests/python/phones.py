"""A phone that hides its name. It speaks no Quick Share beyond its advertisement."""

import base64
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import nigh

from .helpers import expect

_HIDDEN_PHONE = b"\x12"
_QR_RECORD = 1


class Phone(nigh.ConnectionManager):
    NAME = "Pixel"

    def __init__(self):
        strategy = nigh.Strategy.POINT_TO_POINT
        super().__init__("NearbySharing", strategy, interfaces="lo", extensions=False)

    def advertise(self, scanned=None):
        """Returns the endpoint ID. `scanned` is the text of a QR code."""
        self.start_advertising(
            _HIDDEN_PHONE + os.urandom(16) + (_record(scanned) if scanned else b"")
        )
        return expect(self, nigh.Advertising).endpoint

    def answer(self):
        self.accept(expect(self, nigh.Request))


def _record(url):
    prefix, _, key = url.partition("#key=")
    assert prefix == "https://quickshare.google/qrcode"
    token, name_key = (
        HKDF(SHA256(), 16, None, info).derive(base64.urlsafe_b64decode(key + "=="))
        for info in (b"advertisingContext", b"encryptionKey")
    )
    nonce = os.urandom(12)
    value = nonce + AESGCM(name_key).encrypt(nonce, Phone.NAME.encode(), token)
    return bytes([_QR_RECORD, len(value)]) + value
