"""From nigh to nigh: a large file in flat memory, and many files with few descriptors."""

import pytest

from system.transfers import GIB, MIB, digest, random_file, require_room, stamped_file

from .commands import events, tree

long = pytest.mark.long
# The command is Python, which takes about half of this before it has done anything.
RESIDENT_LIMIT = 80_000_000


@pytest.mark.parametrize(
    ("size", "rate"),
    [
        pytest.param(128 * MIB, None, id="128MiB"),
        pytest.param(256 * MIB, "100mbit", id="256MiB-slowly", marks=long),
        pytest.param(5 * GIB, None, id="5GiB", marks=long),
    ],
)
def test_a_large_file(size, rate, commands, network, scratch, inbox):
    require_room(scratch, size)
    source = stamped_file(scratch / "large.bin", size)
    here, there = network.pair()
    if rate:
        here.run("tc", *f"qdisc add dev eth0 root tbf rate {rate} burst 128kb limit 1mb".split())

    def measured(role):
        return "/usr/bin/time", "--format=%M", "--output", scratch / f"{role}.peak"

    receiver = commands.receive(there, inbox, "--once", prefix=measured("receiver"))
    sender = commands.send(here, source, prefix=measured("sender"))
    for role, result, program in (("sender", "sent", sender), ("receiver", "received", receiver)):
        program.finish(timeout=90 + size / (10 * MIB))
        assert int((scratch / f"{role}.peak").read_text()) * 1024 < RESIDENT_LIMIT, role
        progress = events(program, "progress")
        done = [event["done"] for event in progress]
        assert {event["total"] for event in progress} == {size}
        assert done == sorted(done)
        assert done[-1] == events(program, result)[0]["size"] == size
    assert events(receiver, "verify")[0]["size"] == size
    assert digest(inbox / source.name) == digest(source)


@pytest.mark.parametrize("count", [500, pytest.param(10_000, marks=long)])
def test_many_small_files_with_256_descriptors(count, commands, network, scratch, inbox):
    sources = scratch / "sources"
    for number in range(count):
        random_file(sources / "many" / str(number), 1 + number % 2000, seed=number)
    limit = "prlimit", "--nofile=256"
    here, there = network.pair()
    receiver = commands.receive(there, inbox, "--once", prefix=limit)
    sender = commands.send(here, sources / "many", prefix=limit)

    for program, result in ((sender, "sent"), (receiver, "received")):
        program.finish(timeout=60 + count / 10)
        assert sorted(event["payload"] for event in events(program, result)) == list(range(count))
    assert events(sender, "finished")[0]["confirmed"]
    assert tree(inbox) == tree(sources)
