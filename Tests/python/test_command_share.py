"""Quick Share between two commands, as a script sees it."""

import os
import signal
import subprocess

import pytest

import nigh

from .helpers import events, expect, files
from .phones import Phone


@pytest.fixture
def service():
    return None


def test_the_json_contract(command, receiver, tmp_path):
    (tmp_path / "trip").mkdir()
    (tmp_path / "trip/a.jpg").write_bytes(content := os.urandom(3_000_000))
    bob = receiver("--once", "--name", "bob", "--device-type", " Tablet")
    texts = ("--text", "héllo\n", "--text", "https://example.com/a")
    alice = command("send", "--name", "alice", "--strategy", "point-to-point", *texts, "trip")
    alice.expect_json(event="found", name="bob", endpoint=bob.endpoint, device_type="tablet")
    hers = alice.expect_json(event="verify", name="bob", remembered=False, suspect=False)
    bob.expect_json(event="pin", name="alice", device_type="laptop", code=hers["code"])
    alice.write_line(" Y\r")
    his = bob.expect_json(event="verify", code=hers["code"], token=hers["token"])
    offered = {(each["kind"], each["size"]) for each in his["offer"]}
    assert offered == {("text", 7), ("url", 21), ("file", len(content))}
    [photo] = (each for each in his["offer"] if each["kind"] == "file")
    assert (photo["folder"], photo["name"], photo["mime_type"]) == ("trip", "a.jpg", "image/jpeg")
    assert files(tmp_path / "inbox") == {}
    bob.write_line("yes")

    for side in (alice, bob):
        side.finish()
        [connected] = events(side, "connected")
        assert (connected["medium"], connected["cipher"]) == ("lan", "aes-256-gcm")
        side.expect_json(event="progress", total=his["size"], items=3)
        side.expect_json(event="disconnected")
        side.expect_json(event="finished", outcome="done", items_done=3, items_failed=0)
        assert (len(events(side, "verify")), side.errors) == (1, [])
    assert [each["confirmed"] for each in events(alice, "sent")] == [True] * 3
    got = {(each["kind"], each.get("text") or each["path"]) for each in events(bob, "received")}
    path = str(tmp_path / "inbox/trip/a.jpg")
    assert got == {("bytes", "héllo\n"), ("bytes", "https://example.com/a"), ("file", path)}
    assert files(tmp_path / "inbox") == {"trip/a.jpg": content}


@pytest.mark.parametrize(
    ("flags", "last"), [([], "Delivered 1 item "), (["--no-extensions"], "Sent, unconfirmed: ")]
)
def test_the_last_line_claims_only_what_is_known(command, receiver, flags, last):
    bob = receiver("--once", "--yes", *flags)
    alice = command("send", "--yes", "--address", bob.address, "--text", "hi", json=False)
    alice.finish()
    assert alice.lines[-1].startswith(last)


def test_stdin_goes_as_a_file_and_what_cannot_go_is_named(command, receiver, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    bob = receiver("--once", "--yes")
    address = bob.address.replace("127.0.0.1", "localhost")
    words = ("--yes", "--address", address, "absent", "-", "--stdin-name", "log.txt")
    alice = command("send", *words, env={"TMPDIR": spool})
    alice.write_line("piped")
    alice.close_stdin()
    alice.finish(1)
    bob.finish()
    assert alice.expect_json(event="failed", kind="file")["error"].count("absent") == 1
    alice.expect_json(event="finished", outcome="partly-done", items_done=1, items_failed=1)
    assert (files(tmp_path / "inbox"), list(spool.iterdir())) == ({"log.txt": b"piped\n"}, [])


def test_stdin_needs_no_terminal_with_a_qr_code_and_a_kill_leaves_no_copy(command, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    alice = command("send", "--qr", "-", env={"TMPDIR": spool})
    alice.write_line("secret")
    alice.close_stdin()
    alice.expect_json(event="qr")
    alice.signal(signal.SIGKILL)
    alice.wait()
    assert list(spool.iterdir()) == []


def test_a_text_in_utf8_goes_under_an_ascii_locale(command, receiver):
    bob = receiver("--once", "--yes")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0"}
    command("send", "--yes", "--address", bob.address, "--text", "ü", env=locale).finish()
    bob.expect_json(event="received", text="ü")


def test_a_folder_of_links_fails_before_any_search(command, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a").symlink_to(__file__)
    alice = command("send", "links")
    alice.finish(1)
    cause, verdict = (each["error"] for each in events(alice, "failed"))
    assert ("links/a: it is a link" in cause, verdict) == (True, "there is nothing to send")


def test_a_senders_no_reveals_nothing(command, receiver):
    bob = receiver("--once", "--yes")
    alice = command("send", "--address", bob.address, "--text", "secret")
    bob.expect_json(event="pin")
    alice.close_stdin()
    alice.finish(3)
    alice.expect_json(event="rejected", reason="declined")
    bob.expect_json(event="finished")
    assert bob.running
    assert "secret" not in "".join(bob.lines)


def test_offer_first_holds_back_the_content(command, receiver, tmp_path):
    (tmp_path / "a").write_bytes(b"secret")
    bob = receiver("--once", "--yes")
    alice = command("send", "--offer-first", "--address", bob.address, "a")
    assert bob.expect_json(event="verify")["offer"][0]["name"] == "a"
    bob.expect_json(event="progress")
    alice.write_line("n")
    alice.finish(3)
    bob.finish(1)
    assert files(tmp_path / "inbox") == {}


def test_senders_at_once_each_take_their_own_line(command, receiver):
    bob, senders = receiver(), {}
    for name in ("leaver", "stranger", "friend"):
        words = ("--yes", "--name", name, "--address", bob.address, "--text", name)
        senders[name] = command("send", *words)
        for side in (senders[name], bob):
            side.expect_json(event="verify")
    senders["leaver"].signal(signal.SIGINT)
    bob.expect_json(event="finished", name="leaver", outcome="canceled-by-peer")
    for line in ("y", "n", "y"):
        bob.write_line(line)
    assert [sender.wait() for sender in senders.values()] == [130, 3, 0]
    senders["stranger"].expect_json(event="rejected", reason="rejected")
    bob.expect_json(event="finished", name="friend")
    assert [each["text"] for each in events(bob, "received")] == ["friend"]


@pytest.mark.parametrize("who", ["sender", "receiver"])
def test_ctrl_c_tells_the_peer(command, receiver, tmp_path, who):
    """The sender holds the content back, so the transfer is under way for as long as it takes."""
    (tmp_path / "a").write_bytes(b"a")
    bob = receiver("--once", "--yes")
    alice = command("send", "--offer-first", "--address", bob.address, "a")
    alice.expect_json(event="verify")
    bob.expect_json(event="progress")
    interrupted, told = (alice, bob) if who == "sender" else (bob, alice)
    interrupted.signal(signal.SIGINT)
    interrupted.finish(130)
    interrupted.expect_json(event="finished", outcome="canceled")
    told.finish(1)
    told.expect_json(event="failed", reason="canceled-by-peer")
    assert list((tmp_path / "inbox").iterdir()) == []


def test_unattended_it_logs_what_it_declined(command, home, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"pixels")
    bob = command("receive", "--name", "desk", json=False, stdin=subprocess.DEVNULL)
    assert bob.expect("Receiving into (.*). Ctrl-C")[1] == str(home / "Downloads")
    command("send", "--yes", "--name", "eve", "--to", "DESK", "a.jpg").finish(3)
    bob.expect(r"Declined eve .*nobody is there.* 1 file \(6 bytes\): a\.jpg")
    assert (bob.running, [*files(home)]) == (True, [".local/state/nigh/identity-own.state"])


def test_a_deleted_folder_is_made_again_and_a_blocked_one_declines(command, receiver, tmp_path):
    (tmp_path / "a").write_bytes(b"a")
    bob = receiver("--yes")
    (inbox := tmp_path / "inbox").rmdir()
    inbox.touch()
    command("send", "--yes", "--address", bob.address, "a").finish(3)
    assert "not a folder" in bob.expect_json(event="rejected")["message"]
    inbox.unlink()
    command("send", "--yes", "--address", bob.address, "a").finish()
    assert files(inbox) == {"a": b"a"}


@pytest.mark.parametrize("name", [" Phone", "{endpoint}"])
def test_to_chooses_a_nameless_device(command, name):
    with Phone() as phone:
        alice = command("send", "--to", name.format(endpoint=phone.advertise()), "--text", "hi")
        alice.expect_json(event="found", name="", device_type="phone", qr_matched=False)
        phone.answer()
        alice.expect_json(event="verify", code=expect(phone, nigh.Verify).code)


def test_only_who_scans_the_qr_code_is_chosen_and_without_a_question(command):
    with Phone() as bystander, Phone() as phone:
        alice = command("send", "--qr", "--text", "hi", stdin=subprocess.DEVNULL)
        url = alice.expect_json(event="qr")["url"]
        alice.expect_json(event="found", endpoint=bystander.advertise(), qr_matched=False)
        endpoint = phone.advertise(scanned=url)
        phone.answer()
        phone.accept(verify := expect(phone, nigh.Verify))
        alice.expect_json(event="pin", endpoint=endpoint, code=verify.code)
        alice.expect_json(event="connected", name=Phone.NAME, qr_matched=True)
        assert events(alice, "verify") == []


def test_scan_reports_comings_and_goings(command, receiver):
    scanner, bob = command("scan"), receiver("--name", "bob")
    scanner.expect_json(event="found", name="bob", endpoint=bob.endpoint, device_type="laptop")
    bob.signal(signal.SIGTERM)
    scanner.expect_json(event="lost", name="bob", endpoint=bob.endpoint)


@pytest.mark.parametrize("verb", [["scan"], ["send", "--text", "hi"], ["receive"]], ids=str)
def test_nobody_found(command, verb):
    process = command(*verb, "--timeout", "0.2")
    process.finish(4)
    assert "nobody" in process.expect_json(event="failed")["error"]


def test_bluetooth_alone_fails_if_there_is_none(command):
    process = command("receive", "--medium", "ble")
    process.finish(1)
    assert "no chosen medium" in process.expect_json(event="failed")["error"]
