"""The `nigh` command."""

import signal
import sys

from .options import parse


def main() -> int:
    # Until the verb starts there is nothing to tidy, and a name lookup cannot be interrupted.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    options = parse(sys.argv[1:])

    from .runner import run  # Help and usage errors need not wait for asyncio.

    return run(options)
