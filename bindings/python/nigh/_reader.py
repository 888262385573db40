"""An incoming file or stream as a file object."""

import contextlib
import fcntl
import io
import os
from typing import TYPE_CHECKING

from ._dispatch import Dispatcher
from ._errors import ClosedError, ForkedError
from ._transfer import Transfer, raise_first_failure

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CHUNK_BYTES = 256 << 10


class PipeReader(io.RawIOBase):
    """Reads the pipe that the library fills. Only the result says that all has come."""

    def __init__(self, dispatcher: Dispatcher, transfer: Transfer, fd: int) -> None:
        self._dispatcher = dispatcher
        self._transfer = transfer
        self._pipe = io.FileIO(fd)
        os.set_blocking(fd, False)
        with contextlib.suppress(OSError):  # Past the user's quota it is only slower.
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        view = memoryview(buffer).cast("B")
        return self._dispatcher.wait(lambda: self._attempt(view)) if view else 0

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(CHUNK_BYTES), b""))

    async def read_async(self, size: int) -> bytes:
        view = memoryview(bytearray(size))
        count = await self._dispatcher.wait_async(lambda: self._attempt(view)) if view else 0
        return bytes(view[:count])

    def close(self) -> None:
        if self.closed:
            return
        with contextlib.suppress(ClosedError, ForkedError):
            self._transfer.cancel()
        self._pipe.close()
        super().close()

    def _attempt(self, view: memoryview) -> int | None:
        self._dispatcher.check_process()
        ended = self._transfer.done  # Before the read, so that no byte can slip in between.
        count: int | None = self._pipe.readinto(view)
        if count:
            return count
        if ended:
            raise_first_failure(self._transfer.results)
            return 0
        self._dispatcher.check_open()
        if count is None:
            self._dispatcher.watch(self._pipe.fileno())
        return None


class AsyncReader:
    """An incoming file or stream under asyncio. ``async for`` gives its chunks."""

    def __init__(self, pipe: PipeReader) -> None:
        self._pipe = pipe

    async def read(self, size: int = -1) -> bytes:
        """Up to `size` bytes, or all that is left. Raises at the end if some never came."""
        if size < 0:
            return b"".join([chunk async for chunk in self])
        return await self._pipe.read_async(min(size, CHUNK_BYTES))

    def close(self) -> None:
        """Cancels the payload, unless it has ended."""
        self._pipe.close()

    def __aiter__(self) -> "AsyncReader":
        return self

    async def __anext__(self) -> bytes:
        if chunk := await self.read(CHUNK_BYTES):
            return chunk
        raise StopAsyncIteration

    async def __aenter__(self) -> "AsyncReader":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
