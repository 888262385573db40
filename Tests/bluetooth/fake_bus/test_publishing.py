"""Services and advertisements under a bluetoothd that refuses, dawdles or is of another age."""

import pytest

import nigh
from nigh import AdvertisementChange as Change
from nigh import AdvertisementField as Field
from nigh import GATTService, Status
from support import wait_until

from .bluez import ADAPTER, ADVERTISING, HCI0


def changes(result):
    return [(each.field, each.change) for each in result.adjustments]


def test_a_refused_service_is_dropped_and_the_one_it_includes_comes_back(world):
    bluez, app = world.serving()
    bluez.refusals["RegisterApplication"] = "org.bluez.Error.Failed"
    bluez.held.add("RegisterApplication")
    app.manager.add_service(GATTService("AC00", included=[app.service]))
    wait_until(lambda: bluez.calls.count("RegisterApplication") == 2, "the request")
    bluez.release(hold_again=True)
    assert "AC00" in app.expect(nigh.ServiceAdded).message
    assert app.manager.services == [app.service]
    bluez.refusals.clear()
    bluez.release()
    wait_until(lambda: len(bluez.applications) == 1, "the first service")


def test_a_service_that_a_returning_adapter_refuses_is_kept_for_the_next(world):
    bluez, app = world.serving()
    for refusal in ("org.bluez.Error.Failed", None):
        bluez.refusals["RegisterApplication"] = refusal
        bluez.change(HCI0, ADAPTER, Powered=False)
        bluez.change(HCI0, ADAPTER, Powered=True)
        assert app.expect(nigh.ServiceAdded).ok == (refusal is None)
        assert app.manager.services == [app.service]


def test_after_an_outage_advertising_waits_for_the_services(world):
    bluez, app = world.serving()
    assert app.advertise().ok
    bluez.held.add("RegisterApplication")
    bluez.change(HCI0, ADAPTER, Powered=False)
    bluez.change(HCI0, ADAPTER, Powered=True)
    bluez.catch_up()
    assert bluez.calls.count("RegisterAdvertisement") == 1
    bluez.release()
    assert app.expect(nigh.AdvertisingStarted).ok


def test_what_is_withdrawn_before_its_answer_is_canceled_and_unregistered(world):
    bluez = world.start_bluez(held=["RegisterApplication", "RegisterAdvertisement"])
    app = world.application()
    app.await_state("POWERED_ON")
    app.manager.add_service(app.service)
    app.manager.start_advertising(nigh.AdvertisementData("test"))
    app.manager.remove_all_services()
    app.manager.stop_advertising()
    assert app.expect(nigh.ServiceAdded).status == Status.CANCELED
    assert app.expect(nigh.AdvertisingStarted).status == Status.CANCELED
    bluez.catch_up()
    assert "UnregisterApplication" not in bluez.calls
    bluez.release()
    expected = {"UnregisterApplication", "UnregisterAdvertisement"}
    wait_until(lambda: expected <= set(bluez.calls), "the withdrawal")


def test_a_daemon_that_dies_before_it_answers_costs_nothing(world):
    dying = world.start_bluez(held=["RegisterApplication", "RegisterAdvertisement"])
    app = world.application()
    app.await_state("POWERED_ON")
    app.manager.add_service(app.service)
    app.manager.start_advertising(nigh.AdvertisementData("test"))
    wait_until(lambda: "RegisterAdvertisement" in dying.calls, "the requests")
    dying.close()
    app.await_state("RESETTING")
    world.start_bluez()
    assert app.expect(nigh.ServiceAdded).ok
    assert app.expect(nigh.AdvertisingStarted).ok


@pytest.mark.long
def test_a_daemon_that_never_answers_gives_a_timeout(world):
    world.start_bluez(held=["RegisterApplication", "RegisterAdvertisement"])
    app = world.application()
    app.await_state("POWERED_ON")
    app.manager.add_service(app.service)
    assert app.advertise().status == Status.TIMED_OUT
    assert app.expect(nigh.ServiceAdded).status == Status.TIMED_OUT
    assert (app.manager.services, app.manager.is_advertising) == ([], False)


def test_with_no_free_instance_a_new_advertisement_fails_and_an_old_one_waits(world):
    bluez, app = world.serving()
    assert app.advertise().ok
    bluez.refusals["RegisterAdvertisement"] = "org.bluez.Error.NotPermitted"
    bluez.connect(1)
    assert app.expect(nigh.AdvertisingStarted).status == Status.EXHAUSTED
    assert not app.manager.is_advertising
    bluez.refusals.clear()
    bluez.change(HCI0, ADVERTISING, SupportedInstances=1)
    assert app.expect(nigh.AdvertisingStarted).ok

    bluez.refusals["RegisterAdvertisement"] = "org.bluez.Error.NotPermitted"
    result = app.advertise("another")
    assert result.status == Status.EXHAUSTED
    assert "hci0 has no room" in result.message


def test_an_advertisement_that_a_returning_adapter_refuses_is_tried_again(world):
    bluez, app = world.serving()
    assert app.advertise().ok
    bluez.refusals["RegisterAdvertisement"] = "org.bluez.Error.Failed"
    bluez.change(HCI0, ADAPTER, Powered=False)
    bluez.change(HCI0, ADAPTER, Powered=True)
    wait_until(lambda: bluez.calls.count("RegisterAdvertisement") > 2, "a second try")
    bluez.refusals.clear()
    assert [app.expect(nigh.AdvertisingStarted).ok for _ in range(2)] == [False, True]


def test_an_advertisement_that_bluetoothd_releases_comes_back(world):
    bluez, app = world.serving()
    assert app.advertise().ok
    path, _ = bluez.advertisements.popitem()
    bluez.start(bluez.client, path, "org.bluez.LEAdvertisement1", "Release").result()
    assert app.expect(nigh.AdvertisingStarted).ok
    assert len(bluez.advertisements) == 1


@pytest.mark.parametrize(
    ("version", "is_extended", "fits"), [(68, True, False), (69, True, True), (82, False, False)]
)
def test_long_data_needs_both_a_new_daemon_and_a_new_adapter(world, version, is_extended, fits):
    bluez, app = world.serving(version, is_extended=is_extended)
    result = app.advertise(manufacturer_data={7: bytes(100)}, allows_extended=True)
    assert changes(result) == [(Field.MANUFACTURER_DATA, Change.MOVED if fits else Change.LEFT_OUT)]
    (given,) = bluez.advertisements.values()
    assert result.extended == ("SecondaryChannel" in given) == ("ManufacturerData" in given) == fits


def test_an_advertisement_stops_short_of_the_length_that_crashes_bluetoothd(world):
    _, app = world.serving()
    # The flags take 3 of the 244 bytes, and the data's header 4.
    assert app.advertise(None, manufacturer_data={7: bytes(237)}, allows_extended=True).ok
    result = app.advertise(None, manufacturer_data={7: bytes(238)}, allows_extended=True)
    assert result.status == Status.TOO_LARGE


@pytest.mark.parametrize(
    ("version", "features", "left_out"),
    [
        (76, None, [Field.INTERVAL, Field.TRANSMIT_POWER]),
        (77, [], [Field.TRANSMIT_POWER]),
        (77, ["CanSetTxPower"], []),
    ],
)
def test_what_would_be_ignored_is_reported(world, version, features, left_out):
    bluez, app = world.serving(version, features=features)
    result = app.advertise(interval=0.1, transmit_power=-4)
    assert changes(result) == [(field, Change.LEFT_OUT) for field in left_out]
    (given,) = bluez.advertisements.values()
    assert given.get("MinInterval") == (None if Field.INTERVAL in left_out else 100)
    assert given.get("TxPower") == (None if left_out else -4)
