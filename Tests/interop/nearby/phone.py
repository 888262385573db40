"""A stand-in for a phone in Quick Share: the "client" sends and the "server" receives.

It follows Google's desktop code, step by step as a test calls it. No phone has been compared to it.
"""

import select
import time

from . import frames, sharing
from .peer import Peer
from .schema import encode
from .validator import demand

# Google's limits: for silence on a connection, and for each frame before the offer.
SILENCE_LIMIT_S = 30
FRAME_LIMIT_S = 15


def _as_payload(frame):
    return sharing.Text(encode(frame)).frames()


class Phone(Peer):
    def __init__(self, link, role, info=None, safe_version=0):
        super().__init__(link, role)
        self.info, self.safe_version = info or sharing.Info(), safe_version
        self.their_key_encryption = self.introduction = None
        self.frames_heard = []
        self._unheard = []
        self._connected_at = None

    @property
    def pin(self):
        return self.secrets.code

    # Both roles

    def greet(self):
        """Gets as far as the PIN, and accepts the connection without asking anyone."""
        self.open(endpoint_info=bytes(self.info))
        self.shake_hands()
        self.respond(safe_to_disconnect_version=self.safe_version)

    def pair(self, result=sharing.UNABLE):
        """Waits for the connection, and goes through the check of keys that strangers lack."""
        self.await_response()
        demand(self.established, "the other side must accept the connection")
        self._connected_at = time.monotonic()
        self.tell(sharing.key_encryption())
        self.their_key_encryption = theirs = self.hear(sharing.KEY_ENCRYPTION).key_encryption
        sizes = len(theirs.signed_data), len(theirs.secret_id_hash)
        demand(sizes == (72, 6), "a stranger's signature and hash must have the usual sizes")
        self.tell(sharing.key_result(result))
        status = self.hear(sharing.KEY_RESULT).key_result.status
        demand(status == sharing.UNABLE, "a stranger is unable to check a key")

    def tell(self, frame):
        self.send(*_as_payload(frame))

    def hear(self, kind):
        self.receive_until(lambda: self._unheard)
        frame = self._unheard.pop(0)
        demand(frame.type == kind, f"sharing frame {kind} must come next, not {frame}")
        return frame

    def receive(self):
        """Also answers keep-alives, and sets sharing frames aside."""
        frame = super().receive()
        if frame.type == frames.KEEP_ALIVE and not frame.keep_alive.ack:
            self.send(frames.keep_alive(frame.keep_alive.sequence_number, ack=True))
        elif frame.type == frames.PAYLOAD and frame.transfer.packet_type == frames.DATA:
            self._sort(self.payloads[frame.transfer.header.id])
        return frame

    def idle(self, seconds):
        """Stays connected while a person makes up their mind."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.link.socket], [], [], min(left, SILENCE_LIMIT_S))[0]:
                self.receive()
            else:
                demand(left < SILENCE_LIMIT_S, "a connection must not fall silent")

    def cancel(self, *open_payloads):
        """Cancels as Google does: first the payloads, then the share."""
        notices = (frames.control(header, frames.PAYLOAD_CANCELED) for header in open_payloads)
        self.send(*notices, *_as_payload(sharing.frame(sharing.CANCEL)))

    def leave(self):
        """Says goodbye, with the handshake if both sides have it, and hangs up."""
        is_safe = self.safe_version and self.their_response.safe_to_disconnect_version
        self.send(frames.disconnection(request_safe=bool(is_safe)))
        if is_safe:
            while not self.await_frame(frames.DISCONNECTION).disconnection.ack_safe_to_disconnect:
                pass
        self.link.hang_up()

    def await_goodbye(self):
        """Waits for the other side to leave, and plays its part in that. Returns the frame."""
        goodbye = self.await_frame(frames.DISCONNECTION).disconnection
        if goodbye.request_safe_to_disconnect:
            demand(self.safe_version, "the handshake is only for a peer that announced it")
            self.send(frames.disconnection(request_safe=True, ack_safe=True))
        self.link.hang_up()
        return goodbye

    # As the sender

    def introduce(self, *items, **fields):
        self.tell(sharing.introduction(*items, **fields))

    def await_answer(self):
        return self.hear(sharing.RESPONSE).response.status

    def deliver(self, *items, chunk_size=None):
        """Sends in Google's order: texts first, and each list backwards."""
        files_first = sorted(items, key=lambda item: isinstance(item, sharing.Text))
        for item in reversed(files_first):
            self.send(*item.frames(chunk_size))

    # As the receiver

    def await_introduction(self):
        self.introduction = self.hear(sharing.INTRODUCTION).introduction
        waited = time.monotonic() - self._connected_at
        demand(waited < 3 * FRAME_LIMIT_S, "Google waits 15 s for each of three frames")
        return self.introduction

    def answer_with(self, status):
        self.tell(sharing.response(status))

    def collect(self):
        """The files by their paths, and the texts, once all that was offered has come."""
        files, texts = {}, []
        for file in self.introduction.files:
            payload = self._await_item(file, frames.FILE)
            place = payload.header.parent_folder, payload.header.file_name
            demand(place == (file.parent_folder, file.name), "Google saves under the header's name")
            files[b"/".join(filter(None, place)).decode()] = bytes(payload.data)
        for text in self.introduction.texts:
            texts.append(self._await_item(text, frames.BYTES).data.decode())
        return files, texts

    def _await_item(self, item, kind):
        payload = self.await_payload(item.payload_id)
        is_as_offered = (payload.header.type, len(payload.data)) == (kind, item.size)
        demand(is_as_offered, "a payload must have the offered kind and size")
        return payload

    def _sort(self, payload):
        offer = self.introduction
        items = [*offer.files, *offer.texts] if offer else []
        if all(item.payload_id != payload.header.id for item in items):
            demand(payload.header.type == frames.BYTES, "a file must be offered before it is sent")
            if payload.whole:
                self.frames_heard.append(sharing.parse(bytes(payload.data)))
                self._unheard.append(self.frames_heard[-1])
