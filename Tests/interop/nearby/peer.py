"""One end of one connection. It has no thread: it acts only when a test calls it."""

import itertools

from . import frames, ukey2
from .extension import GCM
from .gcm import GcmDirection
from .link import Closed
from .records import Direction
from .schema import altered, encode, pb
from .validator import Incoming, demand, parse_frame

PLAINTEXT_TAG = 0x08
SET_UP_FRAMES = (frames.RESPONSE, frames.KEEP_ALIVE, frames.DISCONNECTION)


def _unchanged(message):
    return message


class Peer:
    """The "client" dialled and the "server" listened.

    It stands for Google's engine, which ignores an offer, unless it is given an `extension`.
    """

    def __init__(self, link, role, handshake=None):
        self.link = link
        self.role = role
        self.handshake = handshake or ukey2.Handshake()
        self.extension = None
        self.request = self.raw_request = None
        self.offer = self.answer = None
        self.secrets = self.outgoing = self.incoming = None
        self.accepted = False
        self.their_response = None
        self.payloads = {}
        self.controls = []
        self._pings = itertools.count(1_000_000)

    # Setting up

    def open(self, **request_fields):
        """Sends the request or, as the server, reads it."""
        if self.role == "client":
            request = frames.request(**request_fields)
            self.request, self.raw_request = request.v1.request, encode(request)
            self.link.send(request)
        else:
            self.raw_request = self.link.receive()
            frame = parse_frame(self.raw_request)
            demand(frame.type == frames.REQUEST, "a connection must open with a request")
            self.request = frame.request

    def shake_hands(self, alter=_unchanged):
        """Runs UKEY2, passing each of this side's messages through `alter`."""
        handshake = self.handshake
        if self.role == "client":
            m3 = ukey2.wrap(ukey2.CLIENT_FINISHED, alter(handshake.client_finished()))
            m1 = ukey2.wrap(ukey2.CLIENT_INIT, alter(self.client_init(m3)))
            self.link.send(m1)
            m2 = self.link.receive()
            self._take_answer(ukey2.unwrap(ukey2.SERVER_INIT, pb.Ukey2ServerInit, m2))
            self.use(handshake.finish_as_client(m1, m2))
            self.link.send(m3)
        else:
            m1 = self.link.receive()
            m2 = ukey2.wrap(ukey2.SERVER_INIT, alter(self.server_init(m1)))
            self.link.send(m2)
            self.use(handshake.finish_as_server(m1, m2, self.link.receive()))

    def client_init(self, m3):
        if self.extension:
            self.offer = self.extension.offer(self.raw_request)
        return altered(self.handshake.client_init(m3), offer=self.offer)

    def server_init(self, m1):
        init = ukey2.unwrap(ukey2.CLIENT_INIT, pb.Ukey2ClientInit, m1)
        if init.HasField("offer"):
            self.offer = init.offer
            if self.extension:
                self.answer = self.extension.answer(self.offer, self.raw_request)
        return altered(self.handshake.server_init(), answer=self.answer)

    def _take_answer(self, init):
        if init.HasField("answer"):
            demand(self.offer is not None, "only an offer may be answered")
            self.extension.check(init.answer)
            self.answer = init.answer

    @property
    def agreed(self):
        """Whether both sides speak the extension."""
        return self.answer is not None

    @property
    def other_role(self):
        return "server" if self.role == "client" else "client"

    def use(self, secrets):
        self.secrets = secrets
        self.outgoing, self.incoming = self.direction(self.role), self.direction(self.other_role)

    def direction(self, sender):
        """What `sender` seals its first record with."""
        uses_gcm = self.agreed and self.answer.features & GCM
        return (GcmDirection if uses_gcm else Direction)(self.secrets, sender)

    def respond(self, accept=True, **fields):
        response = frames.response(accept, **fields)
        self.link.send(self.outgoing.seal(response) if self.agreed else response)
        self.accepted = accept

    def await_response(self):
        self.receive_until(lambda: self.their_response is not None)
        return self.their_response

    @property
    def established(self):
        theirs = self.their_response
        return self.accepted and theirs is not None and theirs.response == frames.ACCEPT

    # Sending

    def send(self, *messages):
        """Sends frames in one write, sealed if both sides have agreed or accepted."""
        seals = self.agreed or self.established
        self.link.send(*map(self.outgoing.seal if seals else encode, messages))

    def send_payload(self, kind, data, chunk_size=None, **header_fields):
        size = frames.UNKNOWN_SIZE if kind == frames.STREAM else len(data)
        header = frames.header(kind, size, **header_fields)
        for frame in frames.chunks(header, data, chunk_size):
            self.send(frame)
        return header

    # Receiving

    def receive(self):
        """Reads, checks and takes note of the next frame. It answers nothing."""
        data = self.link.receive()
        if self.agreed:
            frame = parse_frame(self.incoming.open(data))
            demand(self.established or frame.type in SET_UP_FRAMES, "data must wait for both")
        elif data[0] == PLAINTEXT_TAG:
            frame = parse_frame(data)
            demand(self.incoming.sequence == 0, "no plaintext may follow a record")
            demand(frame.type in SET_UP_FRAMES, f"frame type {frame.type} must be sealed")
        else:
            demand(self.established, "no record may come before both have accepted")
            frame = parse_frame(self.incoming.open(data))
        if frame.type == frames.RESPONSE:
            demand(self.their_response is None, "a side responds once")
            self.their_response = frame.response
        elif frame.type == frames.PAYLOAD:
            self._note(frame.transfer)
        return frame

    def receive_until(self, condition):
        while not condition():
            self.receive()

    def receive_until_closed(self):
        """Hangs up first if it is rejected or told goodbye, as Google's engine does."""
        received = []
        try:
            while True:
                received.append(frame := self.receive())
                if frame == frames.disconnection().v1 or frame.response.response == frames.REJECT:
                    self.link.hang_up()
        except Closed:
            return received

    def await_frame(self, kind):
        while (frame := self.receive()).type != kind:
            pass
        return frame

    def await_payload(self, wire_id):
        self.receive_until(lambda: wire_id in self.payloads and self.payloads[wire_id].whole)
        return self.payloads[wire_id]

    def await_control(self):
        self.receive_until(lambda: self.controls)
        return self.controls.pop(0)

    def ping(self):
        """Proves that the other side has read all that was sent. Returns what came meanwhile."""
        sequence_number = next(self._pings)
        self.send(frames.keep_alive(sequence_number))
        ack = frames.keep_alive(sequence_number, ack=True).v1
        return list(itertools.takewhile(lambda frame: frame != ack, iter(self.receive, None)))

    def _note(self, transfer):
        header = transfer.header
        if transfer.packet_type == frames.DATA:
            if header.id not in self.payloads:
                self.payloads[header.id] = Incoming(header, may_end_with_data=self.agreed)
            self.payloads[header.id].add(header, transfer.chunk)
        elif transfer.packet_type == frames.CONTROL:
            self.controls.append(transfer)
