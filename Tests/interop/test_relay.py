"""Two real managers, and between them a relay that holds no key but may change the handshake."""

import contextlib
import socket
import threading

import pytest
from nearby import frames, ukey2
from nearby.schema import altered, encode, extended, pb, raw_field

import nigh
from nigh import Cipher, ConnectionFailed, Reason


def unchanged(message):
    return message


def shut(link, how):
    with contextlib.suppress(OSError):  # The other side may have reset it already.
        link.socket.shutdown(how)


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.socket.recv(65_536):
            target.socket.sendall(data)
    shut(target, socket.SHUT_WR)


class Relay:
    """Passes on the first three frames as it is told to, and then every byte."""

    def __init__(self, client, server):
        self.client, self.server = client, server
        self.to_client = client.link("server").link
        self.to_server = server.link("client").link
        self._threads = []

    def run(self, request=unchanged, m1=unchanged, m2=unchanged):
        self.to_server.send(request(self.to_client.receive()), m1(self.to_client.receive()))
        self.to_client.send(m2(self.to_server.receive()))
        for links in [(self.to_client, self.to_server), (self.to_server, self.to_client)]:
            self._threads.append(thread := threading.Thread(target=copy, args=links))
            thread.start()

    def close(self):
        for link in (self.to_client, self.to_server):
            shut(link, socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()

    def questions(self):
        """Each side's question about the code."""
        self.server.manager.accept(self.server.expect(nigh.Request))
        return {app: app.expect(nigh.Verify) for app in (self.client, self.server)}


@pytest.fixture
def relay(start_app):
    with contextlib.closing(Relay(start_app(), start_app())) as made:
        yield made


def rewriting(kind, message_class, name, change):
    def rewrite(data):
        init = ukey2.unwrap(kind, message_class, data)
        return ukey2.wrap(kind, altered(init, **{name: change(getattr(init, name))}))

    return rewrite


def offer(change):
    return {"m1": rewriting(ukey2.CLIENT_INIT, pb.Ukey2ClientInit, "offer", change)}


def answer(change):
    return {"m2": rewriting(ukey2.SERVER_INIT, pb.Ukey2ServerInit, "answer", change)}


def strip(field):
    return None


def setting(**fields):
    return lambda field: altered(field, **fields)


MEDDLING = {
    "offer stripped": offer(strip),
    "GCM taken from the offer": offer(setting(features=0)),
    "offer's version raised": offer(setting(version=2)),
    "field added to the offer": offer(lambda field: extended(field, raw_field(99, 1))),
    "answer stripped": answer(strip),
    "GCM taken from the answer": answer(setting(features=0)),
    "server renamed": answer(setting(endpoint_info=b"someone else")),
    "server's ID changed": answer(setting(endpoint_id=b"else")),
    "GCM taken from the offer, and put back": (
        offer(setting(features=0)) | answer(setting(features=1))
    ),
}


def test_a_relay_that_changes_nothing_is_not_noticed(relay):
    relay.run(**offer(unchanged), **answer(unchanged))
    questions = relay.questions()
    assert len({verify.raw_token for verify in questions.values()}) == 1
    for app, verify in questions.items():
        app.manager.accept(verify)
    for app in questions:
        app.manager.send_bytes(app.expect(nigh.Connected, cipher=Cipher.AES_256_GCM).peer, b"hi")
    for app in questions:
        app.expect(nigh.Message, data=b"hi")


@pytest.mark.parametrize("meddling", MEDDLING.values(), ids=MEDDLING)
def test_the_codes_differ_and_nothing_is_delivered_though_both_accept(relay, meddling):
    relay.run(**meddling)
    questions = relay.questions()
    # The four digits are a hash of this, and so would be equal by chance once in a while.
    assert len({verify.fingerprint for verify in questions.values()}) == 2
    for app, verify in questions.items():
        app.manager.accept(verify)

    outcomes = {app: app.expect(nigh.Connected | nigh.Ended) for app in questions}
    # Google's protocol accepts in clear, so two sides that fall back to it get this far.
    connected = {app: each for app, each in outcomes.items() if isinstance(each, nigh.Connected)}
    assert len(connected) == (2 if meddling is MEDDLING["offer stripped"] else 0)
    for app, event in connected.items():
        assert event.cipher == Cipher.AES_256_CBC_HMAC
        with contextlib.suppress(nigh.NotConnectedError):
            app.manager.send_bytes(event.peer, b"secret")
    endings = outcomes | {app: app.expect(nigh.Ended) for app in connected}
    reasons = {ending.reason for ending in endings.values()}
    assert Reason.PROTOCOL_ERROR in reasons
    assert reasons <= {Reason.PROTOCOL_ERROR, Reason.LOST}
    for app in questions:
        seen = app.leftovers(app.connect())
        assert [each for each in seen if isinstance(each, nigh.Message | nigh.Offer)] == []


def expect_refusal(relay, words):
    assert words in relay.client.expect(ConnectionFailed, reason=Reason.PROTOCOL_ERROR).message
    assert relay.server.leftovers(relay.server.connect()) == []


def test_a_changed_request_is_refused_before_anyone_is_asked(relay):
    def rename(data):
        request = pb.OfflineFrame.FromString(data).v1.request
        return frames.frame(frames.REQUEST, request=altered(request, endpoint_info=b"a friend"))

    relay.run(request=rename)
    expect_refusal(relay, "request was changed")


def test_an_offer_cannot_be_replaced_across_the_seam_of_the_transcript(relay):
    """The same bytes after the first message and before the second would hash alike."""
    seam = bytearray()

    def append(m1):
        init = ukey2.unwrap(ukey2.CLIENT_INIT, pb.Ukey2ClientInit, m1)
        seam.extend(raw_field(2, encode(altered(init, offer=None))))
        return m1 + seam

    relay.run(m1=append, m2=lambda m2: bytes(seam) + m2)
    expect_refusal(relay, "handshake")
