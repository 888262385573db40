"""How transfers end."""

import contextlib
from collections.abc import Callable, Collection

import nigh

from ..common import Share, deadline_after
from ..exits import Exit

REFUSALS = (
    nigh.ShareOutcome.DECLINED,
    nigh.ShareOutcome.REJECTED,
    nigh.ShareOutcome.NO_SPACE,
    nigh.ShareOutcome.UNSUPPORTED,
)
_FAREWELL_SECONDS = 3


def exit_status(finished: nigh.ShareFinished) -> Exit:
    if finished.ok:
        return Exit.DONE
    return Exit.REJECTED if finished.outcome in REFUSALS else Exit.FAILED


async def cancel_all(
    share: Share, transfers: Collection[int], handle: Callable[[nigh.Event], object]
) -> None:
    """Tells the peers, and hears out what had already happened, such as a file being stored."""
    waiting = set(transfers)
    with contextlib.suppress(nigh.NighError):
        for transfer in waiting:
            share.cancel(transfer)
        deadline = deadline_after(_FAREWELL_SECONDS)
        while waiting and (event := await share.next_event(deadline)):
            if isinstance(event, nigh.ShareItemResult | nigh.ShareFinished):
                handle(event)
            if isinstance(event, nigh.ShareFinished):
                waiting.discard(event.transfer)
