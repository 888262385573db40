import pytest

pytest.register_assert_rewrite("bluetooth.peripheral.application")

from .application import Application, sample_service  # noqa: E402


@pytest.fixture
def app(rig):
    """A manager on hci0 that is powered on."""
    return Application(rig).ready()


@pytest.fixture
def service(app):
    """The sample service, published by `app`."""
    return app.publish(sample_service())
