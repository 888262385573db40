"""Slow links, lost packets and a receiver that dies."""

import time

import pytest
from transfers import compare_codes, digest, random_file

from nigh import Reason, Status
from support.outages import lose_packets_after, wait_for_outage

long = pytest.mark.long
SLOW_LINK = "qdisc add dev eth0 root tbf rate 64kbit burst 2kb limit 16kb\n"


def keep_alive(timeout_s):
    """The courier's environment for this timeout, or for the default of 30 s."""
    return {"KEEP_ALIVE_TIMEOUT_MS": timeout_s * 1000} if timeout_s else {}


def expect_arrival(sender, receiver, source, inbox, timeout):
    assert receiver.expect_json(event="received", timeout=timeout)["message"] == ""
    assert sender.expect_json(event="sent")["status"] == Status.OK
    assert digest(inbox / source.name) == digest(source)
    ending = sender.expect_json(event="ended")
    assert ending["reason"] == Reason.CLOSED, ending


# With a tenth of the timeout, the short form needs a link that never stalls for that long. So a
# small window keeps its queue short, where the long form's overflows and drops packets.
@pytest.mark.parametrize(
    ("size", "timeout_s", "window"),
    [(48_000, 3, 8192), pytest.param(700_000, None, 1 << 20, marks=long)],
)
def test_a_64_kbit_link_stays_connected(size, timeout_s, window, courier, network, scratch, inbox):
    """The transfer outlasts the keep-alive timeout twice over."""
    source = random_file(scratch / "file", size)
    here, there = network.pair()
    for host in (here, there):
        host.run("tc", "-batch", "-", input=SLOW_LINK)
    there.run("sysctl", f"net.ipv4.tcp_rmem=4096 {window} {window}")
    receiver = there.spawn(courier, "receive", inbox)
    sender = here.spawn(courier, "send", source, env=keep_alive(timeout_s))
    expect_arrival(sender, receiver, source, inbox, timeout=60 + size / 4000)


@pytest.mark.parametrize("outage_s", [2, pytest.param(10, marks=long)])
def test_a_transfer_survives_an_outage(outage_s, courier, network, scratch, inbox):
    source = random_file(scratch / "file", 30_000_000)
    here, there = network.pair()
    lose_packets_after(there, 10_000_000)
    receiver = there.spawn(courier, "receive", inbox)
    sender = here.spawn(courier, "send", source)
    wait_for_outage(there)
    time.sleep(outage_s)
    assert not (inbox / source.name).exists()
    there.run("nft", "delete table inet outage")
    expect_arrival(sender, receiver, source, inbox, timeout=60)


@pytest.mark.parametrize("timeout_s", [2, pytest.param(None, marks=long)])
def test_a_lasting_outage_fails_once_on_each_side(timeout_s, courier, network, scratch, inbox):
    source = random_file(scratch / "file", 30_000_000)
    here, there = network.pair()
    lose_packets_after(there, 10_000_000)
    receiver = there.spawn(courier, "receive", inbox)
    sender = here.spawn(courier, "send", source, env=keep_alive(timeout_s))
    for program, event in ((sender, "sent"), (receiver, "received")):
        result = program.expect_json(event=event, timeout=90)
        assert result["status"] != Status.OK
        assert 5_000_000 < result["done"] < 30_000_000
        assert program.expect_json(event="ended")["reason"] == Reason.TIMED_OUT
        assert sum(f'"{event}"' in line for line in program.lines) == 1
    assert list(inbox.iterdir()) == []


def test_a_receiver_killed_just_before_the_end(example, network, scratch, inbox):
    """No short file takes the name, and the sender does not claim success."""
    source = random_file(scratch / "file", 2_000_000)
    here, there = network.pair()
    lose_packets_after(there, 1_900_000)
    receiver = there.spawn(*example("c", "receiver"), inbox)
    sender = here.spawn(*example("c", "sender"), "text", source)
    compare_codes(sender, receiver)
    wait_for_outage(there)
    receiver.kill()
    there.run("nft", "delete table inet outage")

    sender.finish(status=1, timeout=60)
    assert [path.name for path in inbox.iterdir() if not path.match(".nigh-*.part")] == []
