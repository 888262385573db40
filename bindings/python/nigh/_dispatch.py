"""Brings a context's events to threads and tasks. It knows nothing of what they mean.

One Python thread polls nigh_fd() and dispatches. It cannot be the main thread:
Python runs signal handlers there between any two steps, also on entry to a
callback, where ctypes would discard the KeyboardInterrupt and the event with it.

The thread reads only a little ahead of the program, so that the library slows
peers down. It reads further while a call waits, for room or for a result, since
what that call needs may lie behind events that its caller has yet to read.
"""

import atexit
import contextlib
import functools
import itertools
import os
import queue
import select
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from ._backlog import Backlog
from ._errors import ClosedError, ExhaustedError, ForkedError, InvalidArgumentError, TimedOutError
from ._events import Event
from ._lock import Lock
from ._model import Peer
from ._native import Context, log

T = TypeVar("T")

READ_AHEAD_BYTES = 1 << 20
# With a flooded backlog, a program that reads nothing for this long is itself the one that waits.
STALL_SECONDS = 10.0
# Meanwhile no event can announce room in a send queue, so waiting calls try this often.
_RETRY_SECONDS = 0.02
_LONGEST_SLEEP = 3600.0
# By default, each poll allocates room for a thousand.
_EVENTS_PER_POLL = 16


class Layer(Protocol):
    """What a dispatcher needs from the layer that it serves. Both run under its lock."""

    def observe(self, event: Event) -> None:
        """Sees each event before the program does."""

    def shed(self, peer: Peer) -> None:
        """Drops a peer that floods a program which cannot read."""


class Dispatcher:
    """Owns a context, and frees it once `stop` is called or `owner` is dropped."""

    def __init__(self, owner: object, backlog: Backlog) -> None:
        self.lock = Lock()
        self.closed = False
        self._process = os.getpid()
        self._backlog = backlog
        self._lanes = {0}
        self._lanes_to_clear: list[int] = []
        self._lane_numbers = itertools.count(1)
        self._bells: set[Callable[[], object]] = set()
        self._reading = True
        self._stalled_since: tuple[int, float] | None = None
        self._finished = False
        self._thread = threading.Thread(target=self._run, name="nigh", daemon=True)
        self._owner = weakref.ref(owner, lambda _: self.stop())

    @contextlib.contextmanager
    def starting(self, layer: Layer | None = None) -> Iterator[Context]:
        """Lends the new context for the layer to make its objects, then starts on its events."""
        self._layer = layer
        with contextlib.ExitStack() as cleanup:
            self._context = Context()
            cleanup.callback(self._context.free)
            self._context.follow_log_level()
            yield self._context
            try:
                self._poll = cleanup.enter_context(select.epoll())
                self._nudges = os.fdopen(os.eventfd(0, os.EFD_CLOEXEC), "r+b", buffering=0)
                cleanup.callback(self.lock.run, self._nudges.close)
                self._poll.register(self._nudges, select.EPOLLIN)
                self._poll.register(self._context.fd, select.EPOLLIN)
            except OSError as error:
                raise ExhaustedError(f"cannot wait for events: {error.strerror}") from None
            self._cleanup = cleanup.pop_all()
        try:
            self._thread.start()
        except RuntimeError as error:
            self._cleanup.close()
            raise ExhaustedError(f"cannot wait for events: {error}") from None
        _running.add(self)

    def check_process(self) -> None:
        """Call it before taking the lock, which a fork may have copied while it was held."""
        if self._process != os.getpid():
            raise ForkedError("this object belongs to the parent process: make a new one")

    def open_lane(self) -> int:
        """A queue of events for a further object of the context."""
        lane = next(self._lane_numbers)
        self._lanes.add(lane)
        return lane

    def close_lane(self, lane: int) -> None:
        """It is safe in a finalizer, so the thread does the clearing."""
        self._lanes.discard(lane)
        self._lanes_to_clear.append(lane)
        self.lock.run(self._nudge)

    def is_closed(self, lane: int) -> bool:
        return self.closed or lane not in self._lanes

    def check_open(self, lane: int = 0) -> None:
        self.check_process()
        if self.is_closed(lane):
            raise ClosedError("this object is closed: make a new one")

    def deliver(self, event: Event, lane: int = 0) -> None:
        """The handler of every object in the context. No interrupt lands on its thread."""
        with self.lock.plain:
            if self._layer:
                self._layer.observe(event)
            if lane in self._lanes:
                self._backlog.append(event, lane)

    def watch(self, fd: int) -> None:
        """Has waiting calls try again, once, when `fd` is readable."""
        once = select.EPOLLIN | select.EPOLLONESHOT

        def arm() -> None:
            self.check_open()
            try:
                self._poll.modify(fd, once)
            except FileNotFoundError:
                self._poll.register(fd, once)

        self.lock.run(arm)

    def take(self, hand: list[Event], lane: int) -> bool | None:
        """Moves the next event into `hand`. Returns None if none waits, False once closed."""

        def move() -> bool | None:
            if self.is_closed(lane):
                return False
            if not self._backlog.has(lane):
                return None
            self._backlog.take(hand, lane)
            if not self._reading and self._backlog.size <= READ_AHEAD_BYTES // 2:
                self._nudge()
            return True

        self.check_process()
        return self.lock.run(move) if self._backlog or self.is_closed(lane) else None

    def put_back(self, hand: list[Event], lane: int) -> None:
        if hand:
            self.lock.run(lambda: self._backlog.put_back(hand[0], lane))
            self.lock.run(self._nudge)

    def wait(
        self,
        attempt: Callable[[], T | None],
        timeout: float | None = None,
        expired: Callable[[], Exception] = TimedOutError,
    ) -> T:
        """Calls `attempt` whenever something has happened, until it returns a value."""
        deadline = _NEVER if timeout is None else _Deadline(timeout, expired)
        if (value := attempt()) is not None:
            return value
        bell: queue.SimpleQueue[None] = queue.SimpleQueue()

        def ring() -> None:
            if bell.empty():
                bell.put(None)

        try:
            self.lock.run(lambda: self._hang(ring))
            while (value := attempt()) is None:
                try:
                    bell.get(timeout=None if timeout is None else deadline.remaining())
                except queue.Empty:
                    continue
        finally:
            self._bells.discard(ring)
        return value

    async def wait_async(
        self,
        attempt: Callable[[], T | None],
        timeout: float | None = None,
        expired: Callable[[], Exception] = TimedOutError,
        gives_way: bool = True,
    ) -> T:
        """As `wait`, for a task."""
        import asyncio  # Slow to import, and a caller that gets here has done it.

        deadline = _Deadline(timeout, expired)
        if gives_way:
            await asyncio.sleep(0)  # A busy peer must not starve other tasks, or cancellation.
        if (value := attempt()) is not None:
            return value
        loop = asyncio.get_running_loop()
        bell = asyncio.Event()
        ring = functools.partial(loop.call_soon_threadsafe, bell.set)
        try:
            self.lock.run(lambda: self._hang(ring))
            while (value := attempt()) is None:
                alarm = loop.call_later(deadline.remaining(), bell.set)
                try:
                    await bell.wait()
                finally:
                    alarm.cancel()
                bell.clear()
        finally:
            self._bells.discard(ring)
        return value

    def stop(self) -> None:
        """Begins to close. It is safe in a finalizer and in a signal handler."""
        self.closed = True
        if self._process == os.getpid() and self._thread.ident is not None:
            self.lock.run(self._nudge)

    def finished(self) -> bool | None:
        """An attempt for `wait`: whether there is nothing left to wait for after `stop`."""
        elsewhere = self._process != os.getpid() or threading.current_thread() is self._thread
        return self._finished or elsewhere or None

    def _nudge(self) -> None:
        """Has the thread look at its state again, and waiting calls try again. Needs the lock."""
        if not self._nudges.closed:
            os.eventfd_write(self._nudges.fileno(), 1)

    def _hang(self, bell: Callable[[], object]) -> None:
        """Has `bell` rung whenever something has happened. Needs the lock."""
        self._bells.add(bell)
        if not self._reading:
            self._nudge()

    def _ring(self) -> None:
        for bell in self._bells.copy():
            try:
                bell()
            except RuntimeError:  # The task's loop was closed under it.
                continue

    def _run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            while not self.closed:
                self._turn()
        finally:
            self.closed = True
            self._ring()
            self.lock.run(self._backlog.clear)
            self._cleanup.close()
            self._finished = True
            self._ring()

    def _turn(self) -> None:
        self._context.follow_log_level()
        with self.lock.plain:
            patience = self._pace()
        for fd, _ in self._poll.poll(patience, _EVENTS_PER_POLL):
            if fd == self._context.fd:
                self._context.dispatch()
            elif fd == self._nudges.fileno():
                os.eventfd_read(fd)
        self._ring()

    def _pace(self) -> float | None:
        """Decides whether to read on, and returns how long the thread may sleep."""
        while self._lanes_to_clear:
            self._backlog.clear(self._lanes_to_clear.pop())
        stuck = self._stuck()
        wanted = self._backlog.size < READ_AHEAD_BYTES or (bool(self._bells) and not stuck)
        if wanted != self._reading:
            self._reading = wanted
            self._poll.modify(self._context.fd, select.EPOLLIN if wanted else 0)
        return _RETRY_SECONDS if stuck else None

    def _stuck(self) -> bool:
        """Whether a call waits behind a full backlog. If that lasts, a layer drops the cause."""
        if not self._bells or not self._backlog.flooded:
            self._stalled_since = None
            return False
        now = time.monotonic()
        if self._stalled_since is None or self._stalled_since[0] != self._backlog.taken:
            self._stalled_since = (self._backlog.taken, now)
        elif self._layer and now - self._stalled_since[1] > STALL_SECONDS:
            peer = self._backlog.write_off_heaviest()
            log.warning(
                "disconnecting %r: its payloads pile up unread while a call waits. "
                "Read events() in another thread or task while you wait.",
                peer.name,
            )
            self._layer.shed(peer)
        return True


class _Deadline:
    def __init__(self, timeout: float | None, expired: Callable[[], Exception]) -> None:
        if timeout is not None and not timeout >= 0:
            raise InvalidArgumentError(f"a timeout must be 0 or more seconds, not {timeout}")
        self._end = time.monotonic() + (float("inf") if timeout is None else timeout)
        self._expired = expired

    def remaining(self) -> float:
        left = self._end - time.monotonic()
        if left <= 0:
            raise self._expired()
        return min(left, _LONGEST_SLEEP)


_NEVER = _Deadline(None, TimedOutError)


class Events:
    """Events in order, for ``for`` and ``async for``. It ends when its source is closed.

    After a timeout, an interrupt or a cancellation it can be used again, and
    nothing is lost. Among several readers, each event goes to one.
    """

    def __init__(
        self, owner: object, dispatcher: Dispatcher, timeout: float | None, lane: int = 0
    ) -> None:
        self._lane = lane
        self._owner = owner
        self._dispatcher = dispatcher
        self._timeout = timeout

    def __iter__(self) -> "Events":
        return self

    def __aiter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        hand: list[Event] = []
        source = self._dispatcher
        try:
            if source.wait(
                functools.partial(source.take, hand, self._lane), self._timeout, _silence
            ):
                return hand[0]
        except BaseException:
            source.put_back(hand, self._lane)
            raise
        raise StopIteration

    async def __anext__(self) -> Event:
        hand: list[Event] = []
        source = self._dispatcher
        try:
            if await source.wait_async(
                lambda: source.take(hand, self._lane), self._timeout, _silence
            ):
                return hand[0]
        except BaseException:
            source.put_back(hand, self._lane)
            raise
        raise StopAsyncIteration


def _silence() -> Exception:
    return TimedOutError("no event came in time")


_running: weakref.WeakSet[Dispatcher] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """Lets peers know, and ends every callback before the interpreter goes."""
    dispatchers = list(_running)
    for dispatcher in dispatchers:
        dispatcher.stop()
    for dispatcher in dispatchers:
        dispatcher.wait(dispatcher.finished)
