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
    # Under bleak, bluetoothd's own battery plugin could subscribe first and take the update.
    central = rig.bumble()
    [address] = central.listen(lambda heard: {r.address for r in heard if (9, b"pump") in r.fields})
    central.connect(address).discover("180f")
    assert central.read("2a19") == bytes([87])
    updates = central.subscribe("2a19")
    assert wait_until(lambda: updates, "the update") == [bytes([87])]
