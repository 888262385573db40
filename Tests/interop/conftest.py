import contextlib
import logging
import os

import pytest
from application import Application
from remote import EchoHost


@pytest.fixture(params=["client", "server"], ids=["mock-dials", "nigh-dials"])
def role(request):
    return request.param


@pytest.fixture
def start_app(caplog):
    caplog.set_level(logging.INFO, "nigh")
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Application(*arguments, **options))


@pytest.fixture
def app(start_app):
    """An application with one honest connection, which must outlast whatever the test does.

    Every event about a peer that the test does not claim is a failure.
    """
    application = start_app()
    honest = application.connect()
    yield application
    application.exchange(honest)
    assert application.leftovers(honest) == []


@pytest.fixture
def mock(app):
    """A connected peer, for tests in which it does not matter who dialled."""
    return app.connect()


@pytest.fixture
def pipe():
    read_end, write_end = os.pipe()
    with open(read_end, "rb", buffering=0) as reader, open(write_end, "wb", buffering=0) as writer:
        yield reader, writer


@pytest.fixture
def host(spawn):
    """It leaves offers unanswered."""
    with EchoHost(spawn) as started:
        yield started


@pytest.fixture
def saving_host(spawn, tmp_path):
    (tmp_path / "inbox").mkdir()
    with EchoHost(spawn, tmp_path / "inbox") as started:
        yield started
