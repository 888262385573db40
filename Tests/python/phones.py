"""A phone that hides its name. It speaks no Quick Share beyond its advertisement."""

import nigh
from interop.nearby.sharing import Info, ScannedCode

from .helpers import expect


class Phone(nigh.ConnectionManager):
    NAME = "Pixel"

    def __init__(self):
        strategy = nigh.Strategy.POINT_TO_POINT
        super().__init__("NearbySharing", strategy, interfaces="lo", extensions=False)

    def advertise(self, scanned=None):
        """Returns the endpoint ID. `scanned` is the text of a QR code."""
        info = ScannedCode(scanned).hidden(self.NAME) if scanned else Info(name=None)
        self.start_advertising(bytes(info))
        return expect(self, nigh.Advertising).endpoint

    def answer(self):
        self.accept(expect(self, nigh.Request))
