"""A session's sends, as attempts that can be made until there is room."""

import os
from collections.abc import Callable

from . import _arguments
from ._arguments import Data, Descriptor, PathName
from ._errors import NotConnectedError, QueueFullError
from ._events import Result, Sent
from ._model import Everyone, PayloadKind, Peer, SendMode, Status
from ._peer_source import Peers, PeerSource, peer_id
from ._session_native import NativeSession
from ._transfer import Outcome, Transfer


class SessionSender(PeerSource):
    _native: NativeSession

    def _message_attempt(
        self, data: Data, to: Peers | Everyone, mode: SendMode
    ) -> Callable[[], bool | None]:
        content = _arguments.data(data)
        peers = _arguments.chosen(to, Peer)
        ids = None if peers is None else list(map(peer_id, peers))
        number = _arguments.unsigned(mode, 32, "a send mode")

        def attempt() -> bool | None:
            try:
                with self._calling():
                    self._native.send(ids, content, number)
            except QueueFullError:
                return None
            except NotConnectedError:
                return False
            return True

        return attempt

    def _resource_attempt(
        self, file: PathName | Descriptor, name: str | None, to: Peers | Everyone
    ) -> Callable[[], Transfer | None]:
        label = _arguments.optional_string(name, "a name")
        if isinstance(file, str | bytes | os.PathLike):
            return self._attempt(
                to, PayloadKind.FILE, "send_resource", _arguments.path(file), label
            )
        fd = _arguments.descriptor(file)
        return self._attempt(to, PayloadKind.FILE, "send_resource_fd", fd, label)

    def _stream_attempt(
        self, source: Descriptor, name: str, to: Peers | Everyone
    ) -> Callable[[], Transfer | None]:
        arguments = _arguments.descriptor(source), _arguments.string(name, "a name")
        return self._attempt(to, PayloadKind.STREAM, "send_stream", *arguments)

    def _attempt(
        self, to: Peers | Everyone, kind: PayloadKind, name: str, *arguments: object
    ) -> Callable[[], Transfer | None]:
        """A send that can be tried until there is room. A peer that has gone fails alone."""
        peers = _arguments.chosen(to, Peer)
        chosen = None if peers is None else {peer_id(peer): peer for peer in peers}

        def start() -> Outcome:
            present = [peer.id for peer in self._native.connected_peers()]
            ids = present if chosen is None else [id for id in chosen if id in present]
            results: list[Result] = [
                Sent(peer, 0, kind, Status.NOT_CONNECTED, 0, "that peer is not connected")
                for id, peer in (chosen or {}).items()
                if id not in ids
            ]
            if not ids:
                return Outcome(0, len(results), results)
            payload = self._native.send_payload(name, ids, *arguments)
            outcome = self._ledger.open(payload, len(ids) + len(results))
            outcome.results += results
            return outcome

        def attempt() -> Transfer | None:
            try:
                # The lock keeps the result back until the ledger knows the payload.
                with self._calling():
                    outcome = self._dispatcher.lock.run(start)
            except (QueueFullError, NotConnectedError):  # Either way, an event follows.
                return None
            if chosen is None and not outcome.expected:
                raise NotConnectedError("no peer is connected: wait until one is")
            return Transfer(self._dispatcher, outcome, self.cancel)

        return attempt
