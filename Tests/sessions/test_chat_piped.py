"""`nigh chat` as a script uses it, and the example chats."""

import signal
import subprocess
import sys

import pytest

import nigh
from support import ROOT, wait_until

from .members import CHAT, records


def test_piped_lines_wait_for_company_and_reach_the_whole_group(chat, member, tmp_path):
    listener = chat("Listener", "--yes", stdin=subprocess.DEVNULL)
    bob = member("Bob")
    bob.start_advertising()
    bob.joined("Listener")
    (script := tmp_path / "script").write_bytes(
        "\ufeff  h\u00e9llo \r\n\n/quit\n".encode() + b"\xff\n" + b"x" * 100_000
    )
    with script.open() as stdin:
        speaker = chat("Speaker", "--yes", "--to", " LISTENER", stdin=stdin)
    speaker.finish()
    assert speaker.errors == []
    assert listener.expect_json(event="left", name="Speaker")["reason"] == "left"
    heard = [each.get("text", each.get("base64")) for each in records(listener, "message")]
    assert heard == ["  h\u00e9llo ", "", "/quit", "/w==", "x" * 100_000]
    bob.parted("Speaker")
    assert len(bob.all(nigh.Message, name="Speaker")) == 5
    assert records(speaker, "verify")[0]["code"] == records(listener, "verify")[-1]["code"]

    (tmp_path / "source").write_text("content")
    bob.send_resource(tmp_path / "source", "gift.txt")
    saved = listener.expect_json(event="received", name="Bob")["path"]
    assert [path.read_text() for path in tmp_path.iterdir() if str(path) == saved] == ["content"]
    listener.signal(signal.SIGTERM)
    listener.finish(128 + signal.SIGTERM)
    assert bob.parted("Listener").reason is nigh.Reason.LEFT


def test_one_who_is_killed_and_returns_is_listed_once(chat):
    alice, bob = chat("Alice", "--yes"), chat("Bob", "--yes")
    alice.expect_json(event="joined", name="Bob")
    bob.kill()
    assert alice.expect_json(event="left", name="Bob")["reason"] == "lost"
    bob = chat("Bob", "--yes")
    bob.write_line("back")
    alice.expect_json(event="message", name="Bob", text="back")

    def listed():
        found, lost = ({each["endpoint"] for each in records(alice, e)} for e in ("found", "lost"))
        return found - lost

    wait_until(lambda: listed() == {records(alice, "message")[0]["endpoint"]}, "only the new entry")


def test_nobody_in_the_room_is_status_4(chat):
    lonely = chat("Alice", "--yes", "--timeout", 0.3)
    lonely.write_line("anyone?")
    lonely.finish(4)
    assert "--room" in lonely.expect_json(event="failed")["error"]


def test_only_bluetooth_on_a_machine_without_it_is_status_1(chat):
    process = chat("Alice", "--yes", "--medium", "ble")
    process.finish(1)
    assert "no chosen medium can be used" in process.expect_json(event="failed")["error"]


def test_a_declined_invitation_is_status_3(chat, member):
    bob = member("Bob", agrees=())
    bob.start_advertising()
    caller = chat("Alice", "--yes", "--address", f"localhost:{bob.expect(nigh.Advertising).port}")
    bob.reject(bob.expect(nigh.Invitation, name="Alice"))
    caller.finish(3)
    caller.expect_json(event="rejected", reason="rejected")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--yes", "--room", "Team Chat"], "lower-case"),
        (["--yes", "--name", "n" * 64], "63"),
        ([], "pass --yes"),
    ],
)
def test_wrong_usage_is_status_2(spawn, arguments, words):
    process = spawn(*CHAT, "--interface", "lo", *arguments)
    process.finish(2)
    assert words in " ".join(process.errors)


def test_the_examples_chat_with_the_command(network, installation):
    host = network.host()
    environment = {"LD_LIBRARY_PATH": installation.libdir}
    programs = {
        "C": host.spawn(
            installation.build("chat", ROOT / "Examples/chat.c"), "lab", "C", env=environment
        ),
        "Python": host.spawn(sys.executable, ROOT / "Examples/chat.py", "lab", "Python"),
        "Command": host.spawn(*CHAT, "--yes", "--room", "lab", "--name", "Command"),
    }
    for program in programs.values():
        program.expect("joined")
        program.expect("joined")
    for name, speaker in programs.items():
        speaker.write_line(f"\x1b[2JGr\u00fc\u00dfe from {name}")
        for listener in programs.values():
            if listener is not speaker:
                assert "\x1b" not in listener.expect(f"^<{name}> .*Gr\u00fc\u00dfe from {name}$")[0]
    for program in programs.values():
        program.close_stdin()
        program.finish()
