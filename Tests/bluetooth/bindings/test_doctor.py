"""`nigh doctor` with the real bluetoothd and kernel."""

import os

import pytest

from support.doctor import DOCTOR, Diagnosis


@pytest.mark.long
def test_an_ordinary_user_learns_of_the_adapter_its_switch_and_the_daemon(rig, spawn, unprivileged):
    def diagnose(status):
        flags = ("--json", "--medium", "ble", "--adapter", "hci1")
        return Diagnosis(spawn(*unprivileged, *DOCTOR, *flags), status)

    adapter = rig.adapters[1]
    found = diagnose(0)
    assert {each["check"]: each["status"] for each in found.checks} == {
        **dict.fromkeys(("bluetoothd", "permissions", "adapter", "rfkill", "advertising"), "ok"),
        # The rig starts 5.82 through a loader, under whose name it then runs.
        "settings": "note" if os.environ["RIG_BLUEZ"] == "5.66" else "unknown",
    }
    found.one("adapter", adapter="hci1", address=adapter.address)
    assert "--noplugin=battery" in found.advice("settings")

    adapter.block(True)
    found = diagnose(1)
    assert "rfkill unblock" in found.advice("adapter", status="failed")
    assert "(hci1) is blocked" in found.advice("rfkill", status="warning")
