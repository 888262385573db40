"""Quick Share as a person sees it, in a window of 80 by 24."""

import re

import pytest
import zxingcpp

import nigh
from nigh._command.digits import large
from nigh._command.qr import drawn
from sessions.tmux import Tmux
from support import wait_until

from .helpers import NIGH, expect, files, verb_flags
from .phones import Phone

URL = "https://quickshare.google/qrcode#key=AAADaxfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY"
BLACK, WHITE = 0, 255


@pytest.fixture
def service():
    return None


@pytest.fixture
def tmux(tmp_path_factory):
    with Tmux(tmp_path_factory.mktemp("tmux")) as server:
        yield server


@pytest.fixture
def window(tmux, tmp_path):
    def window(verb, *arguments):
        words = ["env", "NO_COLOR=1", *NIGH, verb, *verb_flags(None), *arguments]
        return tmux.open(verb, words, tmp_path)

    return window


def photographed(screen, paper):
    """What an independent decoder reads off a terminal whose own background is `paper`."""
    shades = {"16": BLACK, "231": WHITE}
    ink, ground, rows = WHITE - paper, paper, []
    for line in screen.splitlines():
        top, bottom = [], []
        for codes, cell in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            for layer, shade, reset in re.findall(r"([34])8;5;(\d+)|(\d+)", codes):
                ink = (
                    shades[shade]
                    if layer == "3"
                    else WHITE - paper
                    if reset in ("0", "39")
                    else ink
                )
                ground = (
                    shades[shade] if layer == "4" else paper if reset in ("0", "49") else ground
                )
            if cell:
                top += [ink if cell in "▀█" else ground] * 4
                bottom += [ink if cell in "▄█" else ground] * 4
        rows += [top] * 4 + [bottom] * 4
    width = max(map(len, rows)) + 32
    rows = [[]] * 16 + rows + [[]] * 16
    pixels = b"".join(bytes([paper] * 16 + row).ljust(width, bytes([paper])) for row in rows)
    picture = memoryview(pixels).cast("B", (len(rows), width))
    return [code.text for code in zxingcpp.read_barcodes(picture, try_invert=False)]


@pytest.mark.parametrize("paper", [BLACK, WHITE])
@pytest.mark.parametrize(
    ("columns", "rows", "ascii_only"), [(80, 50, False), (39, 20, False), (80, 50, True)]
)
def test_the_qr_code_decodes_on_dark_and_light(paper, columns, rows, ascii_only):
    lines = drawn(URL, columns, rows, ascii_only)
    assert photographed("\n".join(lines), paper) == [URL]
    assert len(lines) <= rows
    assert drawn(URL, 38, rows, ascii_only) == []


def test_with_nobody_to_pick_a_qr_code_comes_and_its_scanner_is_chosen(tmux, window):
    alice = window("send", "--text", "hi")
    alice.see("scan this")
    [url] = photographed(tmux.run("capture-pane", "-p", "-e", "-N", "-t", "send:"), BLACK)
    with Phone() as phone:
        phone.advertise(scanned=url)
        phone.answer()
        alice.see(rf"Pixel \(....\) scanned the code. Its PIN is {expect(phone, nigh.Verify).code}")
        assert "[y/N]" not in alice.text


def test_a_person_picks_a_nameless_phone(window):
    with Phone() as phone:
        endpoint = phone.advertise()
        alice = window("send", "--text", "hi")
        alice.see(re.escape(f"1  nameless phone ({endpoint})"))
        shown = alice.text.count("scan this")
        alice.enter(" QR")
        alice.see("scan this", shown + 1)
        alice.enter("1")
        phone.answer()
        code = expect(phone, nigh.Verify).code
        alice.see(rf"(?s)PIN {code}.*--offer-first.*\[y/N\]")
        assert all(row in alice.text for row in large(code, "█"))
        alice.enter("")
        alice.see("status 3\nrestored")


@pytest.mark.parametrize("count", [60, pytest.param(10_000, marks=pytest.mark.long)])
def test_a_long_offer_leaves_the_pin_in_view(tmux, window, command, tmp_path, count):
    (folder := tmp_path / ("長" * 60)).mkdir()
    for number in range(count):
        (folder / f"{'[red]x' * 10}{number}.jpg").write_bytes(b"x")
    bob = window("receive", "--once", "--dir", "inbox")
    address = "127.0.0.1:" + bob.see(r"TCP (\d+)")[1]
    text = "https://example.com/\x1b]0;title\x07\nSaved /etc/passwd"
    words = ("--yes", "--name", "名" * 37, "--address", address, "--text", text, folder)
    alice = command("send", *words)
    code = alice.expect_json(event="verify")["code"]
    bob.see(r"\[y/N\]")
    screen = tmux.run("capture-pane", "-p", "-t", "receive:")
    assert all(row in screen for row in large(code, "█"))
    assert all(
        part in screen for part in ("Request from 名", f"{count:,} files", f"{count - 5:,} more")
    )
    bob.enter("y")
    alice.finish(timeout=60 + count / 10)
    wait_until(lambda: "status 0" in bob.text, "the end")
    assert f"Received {count + 1:,} items" in bob.text
    assert r"  > https://example.com/\x1b]0;title\x07" + "\n  > Saved /etc/passwd" in bob.text
    assert len(files(tmp_path / "inbox")) == count
