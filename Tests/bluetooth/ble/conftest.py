import logging

import pytest

pytest.register_assert_rewrite(
    *(f"bluetooth.ble.{name}" for name in ("meeting", "party", "phone", "sockets"))
)

from .party import Party  # noqa: E402


@pytest.fixture(autouse=True)
def _log(caplog):
    caplog.set_level(logging.DEBUG, "nigh")


@pytest.fixture
def host(rig):
    """Advertises on hci0."""
    return Party(rig).advertise()


@pytest.fixture
def guest(rig):
    """Discovers on hci1."""
    return Party(rig, 1).discover()
