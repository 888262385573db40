"""Full disks, clashing names, and files that are empty or many."""

import json
import shutil
from pathlib import Path

import pytest
from transfers import digest, random_file

from nigh import Reason, Status
from support import wait_until


def test_a_file_too_large_for_the_disk_is_refused(courier, network, scratch, small_disk):
    large = random_file(scratch / "large", 50_000_000)
    small = random_file(scratch / "small", 1_000_000)
    here, there = network.pair()
    receiver = there.spawn(courier, "receive", small_disk)
    sender = here.spawn(courier, "send", large, small)

    refusal = receiver.expect_json(event="received")
    assert (refusal["status"], refusal["done"]) == (Status.NO_SPACE, 0)
    assert "space" in refusal["message"].lower()
    assert sender.expect_json(event="sent")["status"] == Status.PEER_FAILED

    assert receiver.expect_json(event="received")["status"] == Status.OK
    assert [digest(path) for path in small_disk.iterdir()] == [digest(small)]


def test_a_disk_that_fills_fails_both_sides_and_is_given_back(courier, network, small_disk):
    free = shutil.disk_usage(small_disk).free
    here, there = network.pair()
    receiver = there.spawn(courier, "receive", small_disk)
    with open("/dev/zero") as endless:
        sender = here.spawn(courier, "send", "-", stdin=endless)

    failure = receiver.expect_json(event="received")
    assert failure["status"] == Status.NO_SPACE
    assert "space" in failure["message"].lower()
    assert 0 < failure["done"] <= free
    assert sender.expect_json(event="sent")["status"] == Status.PEER_FAILED
    assert sender.expect_json(event="ended")["reason"] == Reason.CLOSED
    assert list(small_disk.iterdir()) == []
    wait_until(lambda: shutil.disk_usage(small_disk).free == free, "the space to be free again")


def test_names_that_fat_cannot_hold_are_changed(courier, network, scratch, fat_disk):
    names = ["log-12:30?.txt", "log-12<30>.txt", "plain.txt"]
    files = [random_file(scratch / name, 100_000, seed) for seed, name in enumerate(names)]
    here, there = network.pair()
    receiver = there.spawn(courier, "receive", fat_disk)
    here.spawn(courier, "send", *files)

    saved = [Path(receiver.expect_json(event="received", status=Status.OK)["path"]) for _ in files]
    assert [path.name for path in saved] == ["log-12_30_.txt", "log-12_30_ (2).txt", "plain.txt"]
    assert set(fat_disk.iterdir()) == set(saved)
    assert list(map(digest, saved)) == list(map(digest, files))


def test_files_of_one_name_are_all_kept(courier, network, scratch, inbox):
    files = [random_file(scratch / str(n) / "photo.jpg", 2_000_000, seed=n) for n in range(7)]
    existing = Path(shutil.copy(files[0], inbox))
    first, second, there = network.host(), network.host(), network.host()
    network.bridge(first, second, there)
    first.spawn(courier, "send", *files[1:4])
    second.spawn(courier, "send", *files[4:])
    receiver = there.spawn(courier, "receive", inbox)

    saved = {Path(receiver.expect_json(event="received")["path"]) for _ in files[1:]}
    assert set(inbox.iterdir()) == saved | {existing}
    assert {path.suffix for path in saved} == {".jpg"}
    assert digest(existing) == digest(files[0])
    assert sorted(map(digest, saved)) == sorted(map(digest, files[1:]))


def deliver(courier, network, sources, inbox, prefix=(), timeout=60):
    """Sends a directory's files, and checks that exactly those arrive and both sides finish."""
    names = sorted(path.name for path in sources.iterdir())
    here, there = network.pair()
    receiver = there.spawn(*prefix, courier, "receive", inbox)
    sender = here.spawn(*prefix, courier, "send", *names, cwd=sources)
    assert sender.expect_json(event="ended", timeout=timeout)["reason"] == Reason.CLOSED
    assert receiver.expect_json(event="ended", timeout=timeout)["reason"] == Reason.LEFT

    for program in (sender, receiver):
        results = [event for event in map(json.loads, program.lines) if "status" in event]
        assert [result["message"] for result in results] == [""] * len(names)
    assert sorted(path.name for path in inbox.iterdir()) == names
    for name in names:
        assert (inbox / name).read_bytes() == (sources / name).read_bytes(), name


@pytest.mark.parametrize("sizes", [[0], [0, 100, 0, 0, 1_000_000, 0]], ids=["alone", "in-a-batch"])
def test_empty_files_are_created(sizes, courier, network, scratch, inbox):
    for number, size in enumerate(sizes):
        random_file(scratch / "sources" / str(number), size)
    deliver(courier, network, scratch / "sources", inbox)


@pytest.mark.parametrize("count", [1_000, pytest.param(10_000, marks=pytest.mark.long)])
def test_many_small_files_with_256_descriptors(count, courier, network, scratch, inbox):
    for number in range(count):
        random_file(scratch / "sources" / str(number), 1 + number % 2000, seed=number)
    limit = ("prlimit", "--nofile=256")
    deliver(courier, network, scratch / "sources", inbox, limit, timeout=count / 10)
