import contextlib

import pytest

from .sides import Side


@pytest.fixture
def hosts(network):
    """Two hosts with no route between them."""
    return network.host(), network.host()


@pytest.fixture
def start(rig, hosts):
    """Starts a manager on the host, and the adapter, of that number."""
    with contextlib.ExitStack() as stack:
        yield lambda number, **options: stack.enter_context(
            Side(hosts[number], rig.adapters[number], **options)
        )
