"""The heart rate examples, as bleak sees them."""

import signal
import sys

import pytest

from support import ROOT, wait_until
from support.bluetooth import AttError

HEART_RATE = "0000180d-0000-1000-8000-00805f9b34fb"


def meet(rig, adapter, example):
    example.expect("advertising as nigh heart")
    central = rig.bleak()
    _, heard = central.find(
        lambda device, data: device.address == adapter.address and data.local_name
    )
    assert (heard.local_name, heard.service_uuids) == ("nigh heart", [HEART_RATE])
    return central.connect(adapter.address)


def check_monitor(central, beats):
    updates = central.subscribe("2a37")
    assert central.read("2a38") == b"\x01"
    central.write("2a39", b"\x01")
    for other in (b"\x02", b"\x01\x00"):
        with pytest.raises(AttError, match="0x80"):
            central.write("2a39", other)
    wait_until(lambda: len(updates) >= beats, "heartbeats")
    assert all(flags == 0 and 60 <= rate <= 80 for flags, rate in updates)


@pytest.mark.quick_on("5.82")
def test_the_c_example_needs_no_privilege(rig, spawn, programs, unprivileged):
    adapter = rig.adapters[2]
    example = spawn(*unprivileged, programs / "heart_rate", adapter.name)
    check_monitor(meet(rig, adapter, example), beats=2)
    assert example.errors == []


@pytest.mark.quick_on("5.66")
def test_the_python_example(rig, spawn):
    adapter = rig.adapters[2]
    example = spawn(sys.executable, ROOT / "Examples/heart_rate.py", adapter.name)
    check_monitor(meet(rig, adapter, example), beats=1)
    example.signal(signal.SIGINT)
    example.finish()
    assert example.errors == []


@pytest.mark.long
@pytest.mark.parametrize("language", ["c", "python"])
def test_the_examples_wait_for_power_and_outlast_the_daemon(
    rig, spawn, programs, unprivileged, language
):
    for adapter in rig.adapters:
        adapter.power(False)
    python = [sys.executable, ROOT / "Examples/heart_rate.py"]
    example = spawn(*unprivileged, *([programs / "heart_rate"] if language == "c" else python))
    wait_until(lambda: any("off" in line for line in example.errors), "the reason")
    rig.adapters[0].power(True)
    example.expect("advertising as nigh heart")
    rig.daemon.restart()
    check_monitor(meet(rig, rig.adapters[0], example), beats=2)
