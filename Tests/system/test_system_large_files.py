"""A large file crosses a network whole, in flat memory."""

import json

import pytest
from transfers import GIB, MIB, expect_delivery, require_room, stamped_file

RESIDENT_LIMIT = 48_000_000


@pytest.mark.parametrize(
    "size",
    [
        pytest.param(256 * MIB, id="256MiB"),
        pytest.param(5 * GIB, id="5GiB", marks=pytest.mark.long),
    ],
)
@pytest.mark.parametrize(("sending", "receiving"), [("c", "python"), ("python", "c")])
def test_the_whole_job_across_two_hosts(
    sending, receiving, size, example, network, scratch, inbox, capsys
):
    require_room(scratch, size)
    source = stamped_file(scratch / "large.bin", size)
    reports = {role: scratch / f"{role}.peak" for role in ("sender", "receiver")}

    def measured(language, role):
        return ["/usr/bin/time", "--format=%M", "--output", reports[role], *example(language, role)]

    here, there = network.pair()
    receiver = there.spawn(*measured(receiving, "receiver"), inbox)
    sender = here.spawn(*measured(sending, "sender"), "large", source)
    expect_delivery(sender, receiver, "large", source, inbox, timeout=90 + size / (10 * MIB))

    peaks = {role: int(report.read_text()) * 1024 for role, report in reports.items()}
    with capsys.disabled():
        print(
            f"\n{size // MIB} MiB, peak resident: {sending} sender {peaks['sender'] / 1e6:.1f} MB,"
            f" {receiving} receiver {peaks['receiver'] / 1e6:.1f} MB"
        )
    assert max(peaks.values()) < RESIDENT_LIMIT


@pytest.mark.long
def test_progress_is_right_past_4_gib(courier, network, scratch, inbox):
    size = 5 * GIB
    require_room(scratch, size)
    here, there = network.pair()
    receiver = there.spawn(courier, "receive", inbox)
    sender = here.spawn(courier, "send", stamped_file(scratch / "large.bin", size))
    for program, result in ((sender, "sent"), (receiver, "received")):
        program.expect_json(event=result, status=0, done=size, timeout=600)
        progress = [event for event in map(json.loads, program.lines) if "total" in event]
        done = [event["done"] for event in progress]
        assert {event["total"] for event in progress} == {size}
        assert done == sorted(done)
        assert 4 * GIB < done[-1] <= size
