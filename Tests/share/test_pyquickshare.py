"""The command and pyquickshare, which was written against real phones, on two hosts."""

import sys
import time
from pathlib import Path

import pytest

from interop.nearby import sharing
from system.transfers import random_file

from .commands import events, tree

PROGRAM = Path(__file__).with_name("pyquickshare_program.py")
PACKAGES = Path(sys.prefix) / "pyquickshare"
TEXT = "h\u00e9llo \U0001f44b\nsecond line"
# Five of its chunks, the last one short.
SIZE = 2_200_000


@pytest.fixture
def pyquickshare(scratch):
    """Starts it on a host. It saves to `scratch / "downloads"`."""
    if not (PACKAGES / "installed").exists():
        pytest.skip("run `make venv` first")
    (scratch / "downloads").mkdir()

    def start(host, *arguments):
        environment = {"PYTHONPATH": PACKAGES, "QUICKSHARE_IP": host.address}
        return host.spawn(sys.executable, PROGRAM, *arguments, env=environment, cwd=scratch)

    return start


def test_nigh_receives_a_file_and_a_text(pyquickshare, commands, network, scratch, inbox):
    source = random_file(scratch / "Gr\u00fc\u00dfe.bin", SIZE)
    here, there = network.pair()
    receiver = commands.start(there, "receive", "--dir", inbox, "--name", "K\u00fcche")

    def take(*arguments):
        sender = pyquickshare(here, *arguments)
        info = sharing.Info.parse(bytes.fromhex(sender.expect_json(event="found")["info"]))
        assert (info.name, info.device_type) == ("K\u00fcche", sharing.LAPTOP)
        question = receiver.expect_json(event="verify")
        assert question["name"] == "pyquickshare"
        assert question["code"] == sender.expect_json(event="verify")["code"]
        receiver.write_line("y")
        received = receiver.expect_json(event="received")
        assert receiver.expect_json(event="finished")["items_done"] == 1
        sender.finish()
        return question["offer"], received

    [offered], _ = take("send-file", source)
    assert (offered["name"], offered["size"], offered["kind"]) == (source.name, SIZE, "file")
    [offered], received = take("send-text", TEXT)
    assert (offered["kind"], received["text"]) == ("text", TEXT)
    assert tree(inbox) == {source.name: source.read_bytes()}
    assert events(receiver, "failed") == []


def give(commands, host, receiver, *arguments, thinking_s=0):
    """Sends after comparing the PINs, which pyquickshare shows only with the offer."""
    sender = commands.start(host, "send", "--to", "pyquickshare", *arguments)
    code = sender.expect_json(event="verify")["code"]
    time.sleep(thinking_s)
    sender.write_line("y")
    assert receiver.expect_json(event="verify")["code"] == code
    sender.finish()
    assert {event["confirmed"] for event in events(sender, "sent")} == {False}
    assert [event["cipher"] for event in events(sender, "connected")] == ["aes-256-cbc-hmac"]


def test_nigh_sends_files_and_a_text(pyquickshare, commands, network, scratch):
    """In two batches, since pyquickshare takes one kind at a time."""
    sources = scratch / "sources"
    files = random_file(sources / "Gr\u00fc\u00dfe.bin", SIZE), random_file(sources / "a.jpg", 1)
    here, there = network.pair()
    receiver = pyquickshare(there, "receive")

    give(commands, here, receiver, *files)
    receiver.expect_json(event="done")
    assert tree(scratch / "downloads") == tree(sources)
    give(commands, here, receiver, "--text", TEXT)
    assert receiver.expect_json(event="received")["text"] == TEXT


@pytest.mark.long
@pytest.mark.parametrize(("thinking_s", "flags"), [(12, ()), (45, ("--offer-first",))])
def test_it_waits_for_the_senders_person(thinking_s, flags, pyquickshare, commands, network):
    """It takes the first frame after the handshake for the acceptance, even a keep-alive."""
    here, there = network.pair()
    receiver = pyquickshare(there, "receive")
    give(commands, here, receiver, "--text", TEXT, *flags, thinking_s=thinking_s)
    assert receiver.expect_json(event="received")["text"] == TEXT
