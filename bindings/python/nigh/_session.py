"""A session's calls that wait, once for threads and once for asyncio."""

import contextlib
import io
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ._arguments import Data, Descriptor, PathName
from ._events import Offer
from ._model import EVERYONE, Everyone, SendMode
from ._peer_source import Peers, no_room
from ._reader import CHUNK_BYTES, AsyncReader
from ._session_base import BaseSession
from ._transfer import Transfer

if TYPE_CHECKING:
    from typing_extensions import Self


@contextlib.contextmanager
def _pipe() -> Iterator[tuple[int, io.FileIO]]:
    """Lends the reading end. The writing end stays open unless the block raises."""
    read_end, write_end = os.pipe()
    writer = io.FileIO(write_end, "w")
    try:
        yield read_end, writer
    except BaseException:
        writer.close()
        raise
    finally:
        os.close(read_end)


class Session(BaseSession):
    """The local peer and its group. Any thread may use it, and Ctrl-C ends any wait.

    Each send goes to the peers in `to`: by default `EVERYONE` that is connected, and with an
    empty list nobody. It waits up to `timeout` seconds for room in their queues, and returns
    once the data is queued.
    """

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leaves, wakes every waiting call, and gives peers up to 2 s to take their leave."""
        self._dispatcher.wait(self._begin_closing())

    def send(
        self,
        data: Data,
        to: Peers | Everyone = EVERYONE,
        mode: SendMode = SendMode.RELIABLE,
        *,
        timeout: float | None = None,
    ) -> bool:
        """Sends a message, with text as UTF-8. If one of `to` has gone, sends none: False."""
        return self._dispatcher.wait(self._message_attempt(data, to, mode), timeout, no_room)

    def send_resource(
        self,
        file: PathName | Descriptor,
        name: str | None = None,
        to: Peers | Everyone = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """Sends a regular file: a path, or an open file together with a `name`."""
        return self._dispatcher.wait(self._resource_attempt(file, name, to), timeout, no_room)

    def send_stream(
        self,
        source: Descriptor,
        name: str,
        to: Peers | Everyone = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """Sends all that can be read from the descriptor of a pipe, socket or file."""
        return self._dispatcher.wait(self._stream_attempt(source, name, to), timeout, no_room)

    def start_stream(
        self, name: str, to: Peers | Everyone = EVERYONE, *, timeout: float | None = None
    ) -> tuple[Transfer, io.FileIO]:
        """Starts a stream, and returns an unbuffered pipe to write it to. Close that to end it."""
        with _pipe() as (source, writer):
            return self.send_stream(source, name, to, timeout=timeout), writer

    def open_stream(self, offer: Offer) -> io.BufferedReader:
        """Accepts an offer as a binary file. Reading raises at the end if some never came."""
        return io.BufferedReader(self._pipe(offer), CHUNK_BYTES)


class AsyncSession(BaseSession):
    """`Session` for asyncio. The sends and `close` are awaited; the rest never waits."""

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """As `Session.close`."""
        await self._dispatcher.wait_async(self._begin_closing())

    async def send(
        self,
        data: Data,
        to: Peers | Everyone = EVERYONE,
        mode: SendMode = SendMode.RELIABLE,
        *,
        timeout: float | None = None,
    ) -> bool:
        """As `Session.send`."""
        attempt = self._message_attempt(data, to, mode)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    async def send_resource(
        self,
        file: PathName | Descriptor,
        name: str | None = None,
        to: Peers | Everyone = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """As `Session.send_resource`."""
        attempt = self._resource_attempt(file, name, to)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    async def send_stream(
        self,
        source: Descriptor,
        name: str,
        to: Peers | Everyone = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> Transfer:
        """As `Session.send_stream`."""
        attempt = self._stream_attempt(source, name, to)
        return await self._dispatcher.wait_async(attempt, timeout, no_room)

    async def start_stream(
        self, name: str, to: Peers | Everyone = EVERYONE, *, timeout: float | None = None
    ) -> tuple[Transfer, io.FileIO]:
        """As `Session.start_stream`. Writing blocks, so give it to `connect_write_pipe`."""
        with _pipe() as (source, writer):
            return await self.send_stream(source, name, to, timeout=timeout), writer

    def open_stream(self, offer: Offer) -> AsyncReader:
        """Accepts an offer as a reader."""
        return AsyncReader(self._pipe(offer))
