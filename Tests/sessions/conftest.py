import contextlib
import uuid

import pytest

import nigh

from .members import CHAT, Member


@pytest.fixture
def room():
    return f"t{uuid.uuid4().hex[:12]}"


@pytest.fixture
def member(room, network):
    """Makes members of the test's room, on loopback or on a host, and closes them afterwards."""
    made = []

    def make(name, host=None, agrees=(nigh.Invitation, nigh.Verify), **options):
        with host.entered() if host else contextlib.nullcontext():
            session = nigh.Session(room, name, interfaces="eth0" if host else "lo", **options)
            made.append(Member(session, agrees))
        made[-1].host = host
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def chat(spawn, room, tmp_path):
    """Starts `nigh chat --json` in the test's room and folder, with a pipe for stdin."""

    def start(name, *arguments, **options):
        flags = "--room", room, "--name", name, "--interface", "lo", "--json"
        return spawn(*CHAT, *flags, *arguments, cwd=tmp_path, **options)

    return start
