"""Short ways to bring sessions and chats to a known state."""

import json
import sys
import threading

import nigh
from support import wait_until

CHAT = (sys.executable, "-m", "nigh", "chat")
CONNECTED, NOT_CONNECTED = nigh.PeerState.CONNECTED, nigh.PeerState.NOT_CONNECTED


class Member:
    """A session whose events a thread collects. It accepts the kinds of question in `agrees`."""

    def __init__(self, session, agrees=(nigh.Invitation, nigh.Verify)):
        self.session = session
        self.agrees = agrees
        self.events = []
        self._taken = set()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __getattr__(self, name):
        return getattr(self.session, name)

    def close(self):
        self.session.close()
        self._reader.join()

    def all(self, kind, **fields):
        return [event for event in self.events[:] if _matches(event, kind, fields)]

    def expect(self, kind, **fields):
        """The earliest such event that was not returned before. `name` is that of its peer."""

        def fresh():
            return next((e for e in self.all(kind, **fields) if id(e) not in self._taken), None)

        try:
            event = wait_until(fresh, f"{kind} with {fields}")
        except AssertionError as error:
            raise AssertionError(f"{error}, among {self.events[-30:]}") from None
        self._taken.add(id(event))
        return event

    def joined(self, name):
        return self.expect(nigh.PeerStateChanged, name=name, state=CONNECTED).peer

    def parted(self, name):
        return self.expect(nigh.PeerStateChanged, name=name, state=NOT_CONNECTED)

    def bring(self, guest, address="127.0.0.1"):
        """Invites `guest`. Returns it as this side knows it, and this side as it does."""
        guest.start_advertising()
        self.invite_address(f"{address}:{guest.expect(nigh.Advertising).port}")
        return self.joined(guest.local_peer.name), guest.joined(self.local_peer.name)

    def _read(self):
        for event in self.session.events():
            self.events.append(event)
            if isinstance(event, self.agrees):
                self.session.accept(event)


def _matches(event, kind, fields):
    def value(name):
        return event.peer.name if name == "name" else getattr(event, name)

    return isinstance(event, kind) and all(value(name) == each for name, each in fields.items())


def records(process, kind):
    """The objects of this kind that a chat has printed so far."""
    return [each for each in map(json.loads, process.lines[:]) if each["event"] == kind]
