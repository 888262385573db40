"""An application on the real library, and the mock peers that it meets."""

import contextlib
import itertools
import random

from nearby import frames, ukey2
from nearby.advertisement import advertised
from nearby.link import LOOPBACK, Link, Listener
from nearby.peer import Peer
from nearby.schema import pb

import nigh
from support import PATIENCE_S

SERVICE = "com.example.interop"

# Below the range that the kernel picks from, in a network that the tests have to themselves.
ports = itertools.count(21_000)


class Mock(Peer):
    """A mock peer, with what the application knows it by."""

    handle: nigh.Peer | None = None
    cipher: nigh.Cipher | None = None


class Application(contextlib.ExitStack):
    """Advertises on loopback. A `role` is always the mock's: "client" dials the application."""

    def __init__(self, strategy=nigh.Strategy.CLUSTER, **options):
        super().__init__()
        self.port = next(ports)
        self.manager = self.enter_context(
            nigh.ConnectionManager(SERVICE, strategy, port=self.port, interfaces="lo", **options)
        )
        self.manager.start_advertising("nigh")
        self._unclaimed = []

    def expect(self, kind, mock=None, /, **fields):
        """The first such event that no earlier call has claimed."""
        if mock and mock.handle:
            fields["peer"] = mock.handle
        with contextlib.suppress(nigh.TimedOutError):
            for event in itertools.chain(self._unclaimed.copy(), self._new_events()):
                if isinstance(event, kind) and fields.items() <= vars(event).items():
                    self._unclaimed.remove(event)
                    return event
        raise AssertionError(f"no {kind} with {fields} in {self._unclaimed}")

    def _new_events(self):
        for event in self.manager.events(PATIENCE_S):
            self._unclaimed.append(event)
            yield event

    def leftovers(self, mock):
        """The unclaimed events about peers, up to a message that `mock` sends now."""
        mock.send_payload(frames.BYTES, b"marker")
        self.expect(nigh.Message, mock, data=b"marker")
        about_peers = (each for each in self._unclaimed if isinstance(each, nigh.PeerEvent))
        return [each for each in about_peers if not isinstance(each, nigh.Progress)]

    def listener(self):
        return self.enter_context(contextlib.closing(Listener()))

    def adopt(self, link, role, handle=None, handshake=None):
        mock = Mock(self.enter_context(contextlib.closing(link)), role, handshake)
        mock.handle = handle
        return mock

    def link(self, role, handshake=None, info="nigh", timeout=None):
        """A mock with a TCP connection on which it has neither read nor written."""
        if role == "client":
            return self.adopt(Link.dial(self.port), role, None, handshake)
        listener = self.listener()
        address = f"{LOOPBACK}:{listener.port}"
        handle = self.manager.request_address(address, info, timeout=timeout)
        return self.adopt(listener.accept(), role, handle, handshake)

    def open(self, role, handshake=None, extension=None, **request_fields):
        """A mock that is past the request."""
        mock = self.link(role, handshake)
        mock.extension = extension
        mock.open(**request_fields)
        return mock

    def dial_advertised(self, endpoint_id, strategy=nigh.Strategy.CLUSTER, extension=None):
        """A mock that the application has found and dialled, past the request."""
        listener = self.listener()
        with advertised(SERVICE, endpoint_id, listener.port, strategy):
            self.manager.start_discovery()
            found = self.expect(nigh.PeerFound).peer
            self.manager.stop_discovery()
        assert self.manager.request(found, "nigh")
        mock = self.adopt(listener.accept(), "server", found)
        mock.extension = extension
        mock.open()
        return mock

    def ask(self, mock):
        """The application's last question about a mock whose handshake is done."""
        if mock.role == "client":
            request = self.expect(nigh.Request)
            assert request.peer.endpoint.encode() == mock.request.endpoint_id
            mock.handle = request.peer
            assert self.manager.accept(request)
        verify = self.expect(nigh.Verify, mock)
        assert verify.raw_token == mock.secrets.raw_token
        return verify

    def meet(self, role, extension=None, **request_fields):
        """A mock and the open question about its code."""
        mock = self.open(role, extension=extension, **request_fields)
        mock.shake_hands()
        return mock, self.ask(mock)

    def accept(self, mock, verify, **response_fields):
        """Both sides say yes."""
        assert self.manager.accept(verify)
        mock.respond(**response_fields)
        mock.await_response()
        mock.cipher = self.expect(nigh.Connected, mock).cipher
        return mock

    def finish(self, mock, **alterations):
        """Takes a mock from its request to a connection that is seen to work."""
        mock.shake_hands(**alterations)
        self.exchange(self.accept(mock, self.ask(mock)))
        return mock

    def connect(self, role="client", extension=None, **response_fields):
        return self.accept(*self.meet(role, extension), **response_fields)

    def exchange(self, mock):
        """Proves that a message gets through in each direction."""
        mock.send_payload(frames.BYTES, b"there")
        self.expect(nigh.Message, mock, data=b"there")
        sent = self.manager.send_bytes(mock.handle, b"back")
        assert mock.await_payload(sent.payload).data == b"back"
        assert self.expect(nigh.Sent, mock, payload=sent.payload).ok

    def expect_end(self, mock, kind, reason):
        """The application learns why, and the mock is hung up on. Returns the last frames."""
        last_frames = mock.receive_until_closed()
        mock.link.close()
        ended = self.expect(nigh.Ended, mock)
        assert (type(ended), ended.reason) == (kind, reason), ended
        assert ended.message
        return last_frames

    def expect_alert(self, mock, alert):
        """nigh refuses a handshake message, and says no more."""
        assert ukey2.unwrap(ukey2.ALERT, pb.Ukey2Alert, mock.link.receive()).type == alert
        assert mock.link.hang_up() == []
        if mock.role == "server":
            assert self.expect(nigh.ConnectionFailed, mock).reason == nigh.Reason.PROTOCOL_ERROR

    def expect_result(self, kind, mock, status):
        result = self.expect(kind, mock)
        assert result.status == status, result
        assert result.ok or result.message
        return result

    def receive(self, mock, directory):
        """Accepts the next offer into a directory."""
        offer = self.expect(nigh.Offer, mock)
        assert self.manager.receive_into_directory(offer, directory)
        return offer


def content(size):
    return random.Random(size).randbytes(size)


def tree(directory):
    """The content of every file beneath a directory, hidden ones too, by relative path."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}
