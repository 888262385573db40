"""From nigh to nigh: full disks, clashing names, empty files, and a receiver that dies."""

import os
import shutil
from pathlib import Path

import pytest

from support.outages import lose_packets_after, wait_for_outage
from system.transfers import digest, random_file

from .commands import events, tree

FAILED, REJECTED = 1, 3


def test_a_folder_arrives_with_its_times_and_empty_files(commands, network, scratch, inbox):
    sources = scratch / "sources"
    sizes = {"0": 0, "a": 100, "day 1/b": 0, "day 1/c": 0, "day 1/deep/d": 1_000_000, "z": 0}
    for number, (name, size) in enumerate(sizes.items()):
        os.utime(random_file(sources / "trip" / name, size), (0, 1_600_000_000 + number))
    alone = random_file(sources / "empty", 0)
    here, there = network.pair()
    receiver = commands.receive(there, inbox)

    for path, count in ((sources / "trip", len(sizes)), (alone, 1)):
        sender = commands.send(here, path)
        sender.finish()
        assert [event["confirmed"] for event in events(sender, "sent")] == [True] * count
        assert events(sender, "connected")[0]["cipher"] == "aes-256-gcm"
        assert receiver.expect_json(event="verify")["code"] == events(sender, "verify")[0]["code"]
        assert receiver.expect_json(event="finished")["items_done"] == count
    assert tree(inbox) == tree(sources)
    for number, name in enumerate(sizes):
        assert (inbox / "trip" / name).stat().st_mtime == 1_600_000_000 + number


def test_50_mb_for_10_mb_of_space_is_refused(commands, network, scratch, small_disk):
    """Each file would fit by itself."""
    files = [scratch / str(number) for number in range(10)]
    for file in files:
        os.truncate(random_file(file, 1), 5_000_000)
    here, there = network.pair()
    receiver = commands.receive(there, small_disk)
    sender = commands.send(here, *files)

    sender.finish(REJECTED)
    assert events(sender, "rejected")[0]["reason"] == "no-space"
    refusal = receiver.expect_json(event="rejected", reason="no-space")
    assert "space" in refusal["message"].lower()
    assert list(small_disk.iterdir()) == []


def test_a_disk_that_fills_after_acceptance_fails_both_sides(
    commands, network, scratch, small_disk
):
    first, second = random_file(scratch / "a", 2_000_000), random_file(scratch / "b", 7_000_000)
    here, there = network.pair()
    lose_packets_after(there, 500_000)
    receiver = commands.receive(there, small_disk, "--once")
    sender = commands.send(here, first, second)
    wait_for_outage(there)
    filler = random_file(small_disk / "filler", 5_000_000)
    there.run("nft", "delete table inet outage")

    for program, result in ((sender, "sent"), (receiver, "received")):
        program.finish(FAILED)
        assert "space" in events(program, "failed")[0]["error"].lower()
        assert [event["size"] for event in events(program, result)] == [2_000_000]
    assert set(small_disk.iterdir()) == {filler, small_disk / first.name}


def test_names_that_fat_cannot_hold_are_changed(commands, network, scratch, fat_disk):
    names = ["log-12:30?.txt", "log-12<30>.txt", "plain.txt"]
    files = [random_file(scratch / name, 100_000, seed) for seed, name in enumerate(names)]
    here, there = network.pair()
    receiver = commands.receive(there, fat_disk, "--once")
    commands.send(here, *files).finish()
    receiver.finish()

    saved = {event["payload"]: Path(event["path"]) for event in events(receiver, "received")}
    assert set(fat_disk.iterdir()) == set(saved.values())
    assert {path.name for path in saved.values()} == {
        "log-12_30_.txt",
        "log-12_30_ (2).txt",
        "plain.txt",
    }
    assert [digest(saved[index]) for index in range(3)] == list(map(digest, files))


def test_files_of_one_name_from_two_senders_are_all_kept(commands, network, scratch, inbox):
    files = [random_file(scratch / str(n) / "photo.jpg", 2_000_000, seed=n) for n in range(7)]
    existing = Path(shutil.copy(files[0], inbox))
    first, second, there = network.host(), network.host(), network.host()
    network.bridge(first, second, there)
    receiver = commands.receive(there, inbox)
    senders = [
        commands.start(first, "send", *files[1:4]),
        commands.start(second, "send", *files[4:]),
    ]
    for sender in senders:
        sender.expect_json(event="verify")
    for sender in senders:
        sender.write_line("y")

    saved = {Path(receiver.expect_json(event="received")["path"]) for _ in files[1:]}
    for sender in senders:
        sender.finish()
    assert set(inbox.iterdir()) == saved | {existing}
    assert {path.suffix for path in saved} == {".jpg"}
    assert digest(existing) == digest(files[0])
    assert sorted(map(digest, saved)) == sorted(map(digest, files[1:]))


@pytest.mark.parametrize("flags", [(), pytest.param(("--no-extensions",), marks=pytest.mark.long)])
def test_a_receiver_killed_just_before_the_end(flags, commands, network, scratch, inbox):
    """No short file takes the name, and the sender does not claim delivery."""
    here, there = network.pair()
    lose_packets_after(there, 1_900_000)
    receiver = commands.receive(there, inbox)
    sender = commands.send(here, *flags, random_file(scratch / "file", 2_000_000))
    wait_for_outage(there)
    receiver.kill()
    there.run("nft", "delete table inet outage")

    status = sender.wait(timeout=90)
    assert not any(
        each["confirmed"] for each in events(sender, "sent") + events(sender, "finished")
    )
    # With no receipts, a peer that dies can look like one that has finished.
    assert status == FAILED or (flags and status == 0)
    assert [path.name for path in inbox.iterdir() if not path.match(".nigh-*.part")] == []
