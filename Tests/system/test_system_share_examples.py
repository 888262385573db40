"""The Quick Share examples in C and Python, with each other."""

import socket
import sys

import pytest
from transfers import random_file

from support import ROOT
from support.installation import C99


@pytest.fixture(scope="module")
def share_example(installation):
    def command(language, verb):
        source = ROOT / "Examples" / f"share_{verb}.{language}"
        if language == "py":
            return [sys.executable, source]
        return [installation.build(source.stem, source, compiler=C99)]

    return command


@pytest.mark.parametrize(("sending", "receiving"), [("c", "py"), ("py", "c")])
def test_a_declined_offer_and_then_a_folder(
    sending, receiving, share_example, network, scratch, inbox
):
    (scratch / "trip").mkdir()
    sample = random_file(scratch / "trip" / "résumé 2024.bin", 1_000_001)
    text = ["a\x1b[2Jb"] if sending == "c" else []
    command = [*share_example(sending, "send"), socket.gethostname(), sample.parent, *text]
    host = network.host()
    receiver = host.spawn(*share_example(receiving, "receive"), inbox)

    for answer, status in [("n", 1), ("y", 0)]:
        sender = host.spawn(*command)
        assert sender.expect(r"PIN \d{4}")[0] == receiver.expect(r"PIN \d{4}")[0]
        receiver.expect(f"offered: {sample.name}, 1000001 bytes")
        assert list(inbox.iterdir()) == []
        sender.write_line("y")
        receiver.write_line(answer)
        sender.finish(status)
        assert "Traceback" not in str(sender)

    receiver.finish()
    saved = inbox / "trip" / sample.name
    assert saved.read_bytes() == sample.read_bytes()
    assert f"saved: {saved}" in receiver.lines
    assert ("text: a?[2Jb" in receiver.lines) == bool(text)
