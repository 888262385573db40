"""The command as a person sees it, on a pseudo-terminal."""

import os
import re
import select
import subprocess
import time

import pytest

import nigh
from nigh._command.digits import large
from nigh._command.screen import Screen
from support import PATIENCE_S

from .helpers import NIGH, confirm, expect, listen

ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    def __init__(self, words, cwd):
        self._master, slave = os.openpty()
        self._child = subprocess.Popen(
            ["setsid", "--ctty", *map(str, words)],
            cwd=cwd,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "80", "PYTHONIOENCODING": "utf-8"},
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
        )
        os.close(slave)
        self.raw = b""
        self._position = 0

    @property
    def text(self):
        return ESCAPES.sub("", self.raw.decode(errors="ignore"))

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.compile(pattern).search(self.text, self._position)):
            assert self._read(deadline), f"no /{pattern}/ in:\n{self.text}"
        self._position = found.end()
        return found

    def type(self, keys):
        os.write(self._master, keys.encode())

    def wait(self):
        deadline = time.monotonic() + PATIENCE_S
        while self._read(deadline):
            pass
        assert "Traceback" not in self.text, self.text
        return self._child.wait(PATIENCE_S)

    def close(self):
        os.close(self._master)
        self._child.kill()
        self._child.wait()

    def _read(self, deadline):
        if not select.select([self._master], [], [], max(0, deadline - time.monotonic()))[0]:
            return False
        try:
            self.raw += os.read(self._master, 65536)
        except OSError:
            return False
        return True


@pytest.fixture
def terminal(service, tmp_path):
    opened = []

    def start(verb, *arguments, wrapper=()):
        words = [*wrapper, *NIGH, verb, "--service", service, "--interface", "lo", *arguments]
        opened.append(Terminal(words, tmp_path))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


def address_of(receiver):
    return "127.0.0.1:" + receiver.expect(r"allow UDP 5353 and TCP (\d+)\.")[1]


def test_a_person_picks_a_peer_and_compares_the_code(terminal, make):
    alice = terminal("send", "--text", "hello")
    leaver, bob = make(), make()
    listen(leaver, "leaver")
    alice.expect("1  leaver")
    listen(bob, "bob")
    alice.expect("2  bob")
    leaver.close()
    alice.expect("Lost leaver")
    alice.type("1\n")
    alice.expect("still here")
    alice.type(" 2 \n")
    bob.accept(expect(bob, nigh.Request))
    verify = expect(bob, nigh.Verify)
    for row in large(verify.code, "█"):
        alice.expect(row)
    alice.expect(rf"(?s)Code {verify.code}.*\[y/N\]")
    alice.type("Y\n")
    bob.accept(verify)
    assert expect(bob, nigh.Message).data == b"hello"
    assert alice.wait() == 0


def test_the_question_goes_to_the_terminal_when_stdin_is_data(terminal, receiver, tmp_path):
    bob = receiver("--yes", "--once")
    piping = ("sh", "-c", 'echo n | "$@"', "sh")
    alice = terminal("send", "--address", bob.address, "-", wrapper=piping)
    alice.expect(r"\[y/N\]")
    alice.type("y\n")
    assert alice.wait() == 0
    with open(bob.expect_json(event="received", kind="stream")["path"]) as saved:
        assert saved.read() == "n\n"


def test_neither_an_early_nor_a_late_yes_admits_another_peer(terminal, make):
    bob, leaver, intruder = terminal("receive"), make(), make()
    address = address_of(bob)
    bob.type("y\ny\n")
    bob.expect(r"y\s+y")
    leaver.request_address(address, "leaver")
    bob.expect(r"(?s)from leaver.*\[y/N\]")
    leaver.close()
    bob.expect("withdrawn")
    intruder.request_address(address, "intruder")
    intruder.accept(expect(intruder, nigh.Verify))
    bob.type("y\n")
    bob.expect(r"(?s)from intruder.*\[y/N\]")
    bob.type("\n")
    assert expect(intruder, nigh.Connected | nigh.Ended).reason is nigh.Reason.REJECTED


def test_progress_shows_rate_and_time_left_and_ctrl_c_restores_the_cursor(terminal, make, tmp_path):
    with (tmp_path / "[red]huge").open("wb") as huge:
        huge.truncate(1 << 40)
    bob = make()
    alice = terminal("send", "--yes", "--address", listen(bob), "[red]huge")
    confirm(bob)
    with open(os.devnull, "wb") as nowhere:
        bob.receive_into_fd(expect(bob, nigh.Offer), nowhere)
    alice.expect(r"\[red\]huge .* [\d.]+ [kMG]B/s +\d+:\d\d:\d\d")
    alice.type("\x03")
    assert alice.wait() == 130
    assert alice.raw.rfind(b"\x1b[?25h") > alice.raw.rfind(b"\x1b[?25l") > 0


def test_a_peers_text_stays_text(terminal, make):
    bob, guest = terminal("receive", "--yes", "--once"), make()
    guest.request_address(address_of(bob), "[blink]:smile:[/x]\x1b]0;title\x07")
    peer = confirm(guest)
    guest.send_bytes(peer, b"[/b]\x1b]52;c;evil\x07\xc2\x9b\xe2\x80\xae\xff\r\nSaved /etc/passwd")
    guest.send_file(peer, __file__, "[link=x]y").wait()
    guest.close()
    assert bob.wait() == 0
    assert "Connected to [blink]:smile:[/x]" in bob.text
    assert r"  > [/b]\x1b]52;c;evil\x07\x9b\u202e\xff" in bob.text
    assert "  > Saved /etc/passwd" in bob.text
    assert "/[link=x]y (" in bob.text
    assert not set(bob.text) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize("suspect", [False, True])
def test_a_suspect_code_comes_with_a_warning(capsys, suspect):
    peer = nigh.Peer(1, "ABCD", "eve")
    Screen().event(nigh.Verify(peer, 1, "0123", "ABCDE", "f00d cafe", b"", True, suspect))
    shown = capsys.readouterr().out
    assert "f00d cafe" in shown
    assert ("Warning" in shown) == suspect


def test_every_digit_has_its_own_shape():
    assert len({tuple(large(digit, "#")) for digit in "0123456789"}) == 10
    assert large("17", "#")[0] == "  ##    ######"
