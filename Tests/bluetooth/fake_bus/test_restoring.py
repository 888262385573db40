"""The state file: what is in it, and what happens when it cannot be used."""

import shutil

import pytest

import nigh
from nigh import GATTService


@pytest.fixture
def saved(world, scratch):
    """The options of a manager that published the sample service and was closed."""
    world.start_bluez()
    options = {"restore_identifier": "../Heart rate", "state_directory": scratch / "state"}
    app = world.application(**options)
    app.await_state("POWERED_ON")
    app.manager.add_service(app.service)
    app.manager.close()
    return options


def test_a_restored_service_comes_first_and_cannot_be_doubled(world, saved):
    app = world.application(**saved)
    (service,) = app.expect(nigh.Restored).services
    assert app.unclaimed == []
    assert app.expect(nigh.ServiceAdded).service is service
    with pytest.raises(nigh.InvalidStateError, match="AB00 was restored"):
        app.manager.add_service(app.service)
    app.manager.remove_service(service)
    assert app.publish(app.service).ok
    app.manager.remove_all_services()
    app.manager.close()
    assert list(saved["state_directory"].iterdir()) == []


def test_a_damaged_file_is_named_and_left_alone(world, saved):
    (file,) = saved["state_directory"].iterdir()
    damaged = file.read_bytes()[:-1]
    file.write_bytes(damaged)
    with pytest.raises(nigh.NighError, match=f"{file.name}. is damaged"):
        world.application(**saved)
    assert file.read_bytes() == damaged


def test_a_failure_to_save_is_reported_and_the_service_works(world, saved):
    app = world.application(**saved)
    assert app.expect(nigh.ServiceAdded).ok
    shutil.rmtree(saved["state_directory"])
    saved["state_directory"].touch()
    assert app.publish(GATTService("AC00")).ok
    assert str(saved["state_directory"]) in app.expect(nigh.PeripheralError).message
