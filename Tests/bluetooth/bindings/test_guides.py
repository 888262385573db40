"""The peripherals in docs/c.md and docs/python.md."""

import sys

import pytest

from support import wait_until

from .conftest import listing


@pytest.mark.long
@pytest.mark.parametrize("language", ["c", "python"])
def test_the_battery_of_the_guide_is_read_and_notifies(rig, spawn, programs, language):
    python = [sys.executable, "-c", listing("python", "2A19")]
    spawn(*([programs / "guide"] if language == "c" else python))
    central = rig.bleak()
    device, _ = central.find(lambda _, heard: heard.local_name == "pump")
    assert central.connect(device.address).read("2a19") == bytes([87])
    updates = central.subscribe("2a19")
    assert wait_until(lambda: updates, "the update") == [bytes([87])]
