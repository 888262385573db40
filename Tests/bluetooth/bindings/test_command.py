"""What the command says about Bluetooth."""

import sys

import pytest

import nigh

SERVICE = "com.example.words"


@pytest.fixture
def scan(network, tmp_path):
    def scan(*flags):
        words = (sys.executable, "-m", "nigh", "scan", "--service", SERVICE, "--adapter", "HCI1")
        return network.host().spawn(*words, *flags, env={"XDG_STATE_HOME": tmp_path})

    return scan


@pytest.mark.long
def test_scan_shows_the_signal_and_outlasts_an_outage(rig, scan):
    with nigh.ConnectionManager(SERVICE, mediums=nigh.Medium.BLE, adapter="hci0") as host:
        host.start_advertising("bob")
        script, person = scan("--medium", "BLE", "--json"), scan("--medium", "ble")
        script.expect_json(name="bob", mediums=["ble"], signal_strength=-50)
        person.expect(r"bob \(....\) on Bluetooth LE, -50 dBm")
        rig.adapters[1].power(False)
        script.expect_json(event="lost", name="bob")
        rig.adapters[1].power(True)
        script.expect_json(event="found", name="bob")
        assert "off" in script.errors[0]


@pytest.mark.long
def test_an_adapter_that_is_off_matters_only_if_it_was_asked_for(rig, scan):
    rig.adapters[1].power(False)
    insisting = scan("--medium", "ble", "--medium", "classic", "--json")
    insisting.finish(1)
    error = insisting.expect_json(event="failed")["error"]
    assert "hci1" in error
    assert "off" in error
    indifferent = scan("--json", "--timeout", "3")
    indifferent.finish(4)
    assert indifferent.errors == []
