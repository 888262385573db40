"""An application that uses Quick Share on the real library, in the test's process."""

import contextlib

import nigh
from support import Inbox


class Sharer(Inbox, contextlib.ExitStack):
    def __init__(self, name="nigh", **options):
        contextlib.ExitStack.__init__(self)
        self.share = self.enter_context(nigh.QuickShare(name, **options))
        Inbox.__init__(self, self.share)

    def find(self, endpoint):
        return self.expect(nigh.PeerFound, lambda event: event.peer.endpoint == endpoint).peer

    def finish(self, outcome, patience=None):
        finished = self.expect(nigh.ShareFinished, patience=patience)
        assert finished.outcome == outcome, finished
        assert finished.ok == (outcome == nigh.ShareOutcome.DONE)
        assert finished.ok or finished.message
        return finished
