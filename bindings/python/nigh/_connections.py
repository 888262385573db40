"""The calls that wait, once for threads and once for asyncio."""

import io
from typing import TYPE_CHECKING

from ._arguments import Data, Descriptor, PathName
from ._events import Offer
from ._manager import BaseManager
from ._peer_source import Peers, no_room
from ._reader import CHUNK_BYTES, AsyncReader
from ._transfer import Transfer

if TYPE_CHECKING:
    from typing_extensions import Self


class ConnectionManager(BaseManager):
    """One endpoint of one service. Any thread may use it, and Ctrl-C ends any wait.

    Each send waits up to `timeout` seconds for room in the queue, and returns
    once the payload is queued.
    """

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wakes every waiting call, and gives peers up to 2 s to take their leave."""
        self._dispatcher.stop()
        self._dispatcher.wait(self._dispatcher.finished)

    def send_bytes(self, peers: Peers, data: Data, *, timeout: float | None = None) -> Transfer:
        """Sends a message of up to `LIMIT_MESSAGE` bytes. Text goes as UTF-8."""
        return self._dispatcher.wait(self._bytes_attempt(peers, data), timeout, no_room)

    def send_stream(
        self, peers: Peers, source: Descriptor, *, timeout: float | None = None
    ) -> Transfer:
        """Sends all that can be read from the descriptor of a pipe, socket or file."""
        return self._dispatcher.wait(self._stream_attempt(peers, source), timeout, no_room)

    def send_file(
        self,
        peers: Peers,
        file: PathName | Descriptor,
        name: str | None = None,
        folder: str | None = None,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """Sends a regular file: a path, or an open file together with a `name`."""
        attempt = self._file_attempt(peers, file, name, folder)
        return self._dispatcher.wait(attempt, timeout, no_room)

    def open(self, offer: Offer) -> io.BufferedReader:
        """Accepts an offer as a binary file. Reading raises at the end if some never came."""
        return io.BufferedReader(self._pipe(offer), CHUNK_BYTES)


class AsyncConnectionManager(BaseManager):
    """`ConnectionManager` for asyncio. The sends and `close` are awaited; the rest never waits."""

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """As `ConnectionManager.close`."""
        self._dispatcher.stop()
        await self._dispatcher.wait_async(self._dispatcher.finished)

    async def send_bytes(
        self, peers: Peers, data: Data, *, timeout: float | None = None
    ) -> Transfer:
        """As `ConnectionManager.send_bytes`."""
        attempt = self._bytes_attempt(peers, data)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    async def send_stream(
        self, peers: Peers, source: Descriptor, *, timeout: float | None = None
    ) -> Transfer:
        """As `ConnectionManager.send_stream`."""
        attempt = self._stream_attempt(peers, source)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    async def send_file(
        self,
        peers: Peers,
        file: PathName | Descriptor,
        name: str | None = None,
        folder: str | None = None,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """As `ConnectionManager.send_file`."""
        attempt = self._file_attempt(peers, file, name, folder)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    def open(self, offer: Offer) -> AsyncReader:
        """Accepts an offer as a reader."""
        return AsyncReader(self._pipe(offer))
