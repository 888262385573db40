"""An asyncio loop on a thread of its own, so that tests need not be coroutines."""

import asyncio
import threading

from ..waiting import PATIENCE_S


class Loop:
    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, coroutine):
        """Returns a `concurrent.futures.Future` of the coroutine's result."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def run(self, coroutine, timeout=PATIENCE_S):
        future = self.start(coroutine)
        try:
            return future.result(timeout)
        finally:
            future.cancel()

    def call(self, function, *arguments):
        """Calls a plain function on the loop's thread."""

        async def calling():
            return function(*arguments)

        return self.run(calling())

    def close(self):
        async def cancel_others():
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        self.run(cancel_others())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
