import uuid
from dataclasses import dataclass

import pytest

import nigh

from .helpers import NIGH, connect, new_manager, verb_flags


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path_factory):
    """Keeps the command from the real download folder and state."""
    monkeypatch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DOWNLOAD_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def service():
    return f"test.{uuid.uuid4()}"


@pytest.fixture
def make(service):
    """Makes managers of the test's service, and closes them afterwards."""
    made = []

    def make(kind=nigh.ConnectionManager, **options):
        made.append(new_manager(service, kind, **options))
        return made[-1]

    yield make
    for manager in made:
        nigh.ConnectionManager.close(manager)


@dataclass
class Pair:
    alice: nigh.ConnectionManager
    bob: nigh.ConnectionManager
    to_bob: nigh.Peer
    to_alice: nigh.Peer


@pytest.fixture
def pair(make):
    alice, bob = make(), make()
    return Pair(alice, bob, *connect(alice, bob, info="alice"))


@pytest.fixture
def command(spawn, service, tmp_path):
    """Starts a verb with --json in the test's folder and service. No service is Quick Share."""

    def command(verb, *arguments, json=True, **options):
        flags = [*verb_flags(service), *(["--json"] if json else [])]
        return spawn(*NIGH, verb, *flags, *arguments, cwd=tmp_path, **options)

    return command


@pytest.fixture
def receiver(command):
    """Starts `nigh receive` into "inbox". Its `address` and `endpoint` say where it is."""

    def receiver(*arguments, **options):
        process = command("receive", "--dir", "inbox", *arguments, **options)
        advertising = process.expect_json(event="advertising")
        process.address = f"127.0.0.1:{advertising['port']}"
        process.endpoint = advertising["endpoint"]
        return process

    return receiver
