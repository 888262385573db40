"""Remembered peers in a group."""

import subprocess

import nigh


def test_only_the_member_whose_code_was_accepted_can_be_remembered(member, room, tmp_path):
    def start(name):
        return member(name, state_directory=tmp_path / name)

    ada, bob, cy = map(start, ("Ada", "Bob", "Cy"))
    to_bob, _ = ada.bring(bob)
    bob.bring(cy)
    assert ada.remember(to_bob)
    assert not ada.remember(ada.joined("Cy"))
    [listed] = nigh.remembered_peers(tmp_path / "Ada")
    assert (listed.name, listed.service_id) == ("Bob", f"nigh.session.{room}")

    ada, bob = map(start, ("Ada", "Bob"))
    bob.bring(ada)
    assert ada.expect(nigh.Verify).remembered == listed
    assert bob.expect(nigh.Verify).remembered is None


def test_remembered_chats_join_with_nobody_to_ask(chat, tmp_path):
    def start(name, *flags, **options):
        return chat(name, *flags, env={"XDG_STATE_HOME": tmp_path / name}, **options)

    first = [start(name, "--yes", "--remember") for name in ("Ada", "Bob")]
    for each in first:
        each.expect_json(event="joined")
        each.write_line("hello")
    for each in first:
        each.expect_json(event="message")
    for each in first:
        each.kill()

    ada, bob = start("Ada", stdin=subprocess.DEVNULL), start("Bob", "--to", "Ada")
    bob.write_line("again")
    ada.expect_json(event="verify", name="Bob", remembered=True)
    ada.expect_json(event="message", text="again")
