"""nigh on loopback, and the stand-ins for phones that it meets there."""

import contextlib
import itertools

import nigh
from interop.nearby import sharing
from interop.nearby.advertisement import advertised
from interop.nearby.link import LOOPBACK, Link, Listener
from interop.nearby.phone import Phone

from .sharer import Sharer

# A known port can be dialled before mDNS has announced it. The kernel picks from higher ones.
_ports = itertools.count(25_000)


class Laptop(Sharer):
    def __init__(self, name="nigh", **options):
        self.port = next(_ports)
        super().__init__(name, port=self.port, interfaces="lo", mediums=nigh.Medium.LAN, **options)
        self._is_receiving = False

    def closing(self, thing):
        return self.enter_context(contextlib.closing(thing))

    # The phone sends

    def caller(self, result=sharing.UNABLE, **options):
        """A phone that is about to make its offer."""
        if not self._is_receiving:
            self.share.start_receiving()
            self._is_receiving = True
        phone = Phone(self.closing(Link.dial(self.port)), "client", **options)
        phone.greet()
        phone.pair(result)
        return phone

    def offered(self, *items, **options):
        """A phone, and nigh's open question about its offer."""
        phone = self.caller(**options)
        phone.introduce(*items)
        return phone, self.offer_of(phone)

    def offer_of(self, phone):
        return self.expect(nigh.ShareOffer, code=phone.pin)

    def accepted(self, inbox, *items, **options):
        """A phone that may now deliver, and its offer."""
        phone, offer = self.offered(*items, **options)
        assert self.share.accept(offer, inbox)
        assert phone.await_answer() == sharing.ACCEPT
        return phone, offer

    # The phone receives

    @contextlib.contextmanager
    def advertising(self, endpoint, info):
        """Has a phone advertise. Gives its listener."""
        listener = self.closing(Listener())
        place = endpoint.encode(), listener.port, sharing.POINT_TO_POINT
        with advertised(sharing.SERVICE, *place, bytes(info)):
            yield listener

    def answer(self, listener, **options):
        """The phone that nigh has dialled, and nigh's word about the PIN."""
        phone = Phone(self.closing(listener.accept()), "server", **options)
        phone.greet()
        return phone, self.expect(nigh.ShareVerify, code=phone.pin)

    def dial(self, items, offer_first=False, **options):
        listener = self.closing(Listener())
        self.share.send_to_address(f"{LOOPBACK}:{listener.port}", items, offer_first=offer_first)
        return self.answer(listener, **options)

    def introduced(self, items, **options):
        """A phone that has nigh's offer, and an event of that transfer."""
        phone, verify = self.dial(items, **options)
        assert self.share.confirm(verify)
        phone.pair()
        phone.await_introduction()
        return phone, verify
