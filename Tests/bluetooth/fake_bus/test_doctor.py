"""`nigh doctor` on machines whose Bluetooth is sound, or at fault in one way."""

import pytest

from nigh._command.doctor.bluetoothd import judge_settings
from support import run
from support.doctor import DOCTOR, Diagnosis

from .bluez import ADAPTER, HCI0

STACK = ("bluetoothd", "permissions", "adapter")


@pytest.fixture
def diagnose(world, spawn):
    def diagnose(status, flags="--medium ble"):
        return Diagnosis(spawn(*DOCTOR, "--json", *flags.split()), status)

    return diagnose


@pytest.fixture
def rfkill(world, tmp_path):
    """Adds a switch to a /sys/class that only the tests' own mount namespace sees."""

    def add(name, **values):
        (switch := tmp_path / f"rfkill/rfkill-{name}").mkdir(parents=True)
        for key, value in ({"name": name, "type": "bluetooth"} | values).items():
            (switch / key).write_text(f"{value}\n")

    run("mount", "-n", "--bind", tmp_path, "/sys/class")
    world.callback(run, "umount", "-n", "--lazy", "/sys/class")
    return add


def stack(found):
    return [found.one(check)["status"] for check in STACK]


def test_sound_bluetooth_makes_up_for_no_lan_and_is_left_as_it_was(world, diagnose, rfkill):
    bluez = world.start_bluez()
    rfkill("hci0", soft=0, hard=0)
    rfkill("phy0", type="wlan", soft=1, hard=0)
    found = diagnose(0, "--interface wlan0")
    assert stack(found) == ["ok", "ok", "ok"]
    found.one("adapter", adapter="hci0", address="00:AA:00:00:00:01")
    found.one("advertising", status="ok")
    found.one("network", status="warning")
    found.one("rfkill", radio="bluetooth", status="ok")
    assert "rfkill unblock wlan" in found.advice("rfkill", radio="wlan", status="warning")
    # Linux has no Bluetooth sockets in the tests' network namespace.
    assert "GATT" in found.advice("l2cap", status="warning")
    assert "RegisterAdvertisement" in bluez.calls
    assert not {"Set", "StartDiscovery"} & set(bluez.calls)


def test_no_daemon_hides_the_rest(world, diagnose):
    world.start_bus()
    found = diagnose(1)
    assert stack(found) == ["failed", "unknown", "unknown"]
    assert "systemctl start bluetooth" in found.one("bluetoothd")["fix"][0]


def test_a_policy_that_denies_access_is_a_matter_of_permissions(world, diagnose):
    world.start_bus('<deny send_destination="org.bluez" send_type="method_call"/>')
    world.start_bluez()
    found = diagnose(1)
    assert stack(found) == ["unknown", "failed", "unknown"]
    assert "bluetooth group" in found.one("permissions")["fix"][0]


def test_a_laptops_switch_that_hides_the_adapter_is_named(world, diagnose, rfkill):
    world.start_bluez(version=None)
    rfkill("tpacpi_bluetooth_sw", soft=1, hard=1)
    found = diagnose(1)
    assert stack(found) == ["ok", "ok", "failed"]
    hard, soft = found.all("rfkill", status="warning")
    assert "(tpacpi_bluetooth_sw) is blocked by hardware" in hard["message"]
    assert "rfkill unblock bluetooth" in soft["fix"][0]


def test_to_name_an_adapter_is_to_ask_for_bluetooth(world, diagnose):
    world.start_bluez().change(HCI0, ADAPTER, Powered=False)
    found = diagnose(1, "--adapter hci0 --interface wlan0")
    assert "bluetoothctl power on" in found.advice("adapter", status="failed")


def test_a_refused_advertisement_is_told_once(world, diagnose):
    world.start_bluez().refusals["RegisterAdvertisement"] = "org.bluez.Error.NotPermitted"
    found = diagnose(1, "--medium ble-gatt")
    assert found.one("advertising", status="failed")["fix"]
    assert found.all("log") == found.all("l2cap") == []


@pytest.mark.parametrize(("roles", "check"), [(["peripheral"], "classic"), ([], "adapter")])
def test_classic_is_not_tried_and_needs_no_low_energy(world, diagnose, roles, check):
    bluez = world.start_bluez(roles=roles)
    assert "Classic" in diagnose(0, "--medium classic").advice(check, status="unknown")
    assert set(bluez.calls) == {"GetManagedObjects"}


@pytest.mark.parametrize(
    ("flags", "configuration", "verdict"),
    [
        ("", "[General]\n#ReverseServiceDiscovery = false", "NOTE"),
        ("", "[GATT]\nReverseServiceDiscovery = false", "NOTE"),
        ("--noplugin=sap", "", "NOTE"),
        ("--noplugin=sap,battery", "", "OK"),
        ("-P bat*", "", "OK"),
        ("--plugin a2dp", "", "OK"),
        ("-P battery", "[General]\r\n ReverseServiceDiscovery=false\r\n", "WARNING"),
    ],
)
def test_bluetoothds_settings(tmp_path, flags, configuration, verdict):
    (path := tmp_path / "main.conf").write_text(configuration)
    assert judge_settings(["bluetoothd", "-f", str(path), *flags.split()]).verdict.name == verdict


def test_settings_out_of_reach_are_not_guessed(tmp_path):
    for words in (None, ["bluetoothd", f"--configfile={tmp_path}"]):
        assert judge_settings(words).verdict.name == "UNKNOWN"
