"""Sessions between hosts: crowds, firewalls and silence."""

import json

import pytest

import nigh
from support import wait_until

from .members import CHAT, records

UNRELIABLE = nigh.SendMode.UNRELIABLE


def filter_input(host, rule):
    chain = f"chain input {{ type filter hook input priority 0; {rule}; }}"
    host.run("nft", "--file", "-", input=f"flush ruleset\ntable inet test {{\n{chain}\n}}\n")


def counted(host):
    listing = json.loads(host.run("nft", "--json", "list", "ruleset"))["nftables"]
    [rule] = [each["rule"] for each in listing if "rule" in each]
    return next(each["counter"]["packets"] for each in rule["expr"] if "counter" in each)


@pytest.mark.parametrize("count", [4, pytest.param(32, marks=pytest.mark.long)])
def test_a_crowd_forms_one_mesh_and_hears_every_message_once_and_in_order(network, count):
    hosts = dict(zip((f"peer {n}" for n in range(count)), network.crowd(count), strict=True))
    chats = {
        name: host.spawn(*CHAT, "--yes", "--json", "--name", name) for name, host in hosts.items()
    }
    patience = 10 * count
    for chat in chats.values():
        for _ in range(count - 1):
            chat.expect_json(patience, event="joined")
    for name, chat in chats.items():
        chat.write_line("\n".join(f"{name} says {number}" for number in range(100)))
    for chat in chats.values():
        for _ in range(100 * (count - 1)):
            chat.expect_json(patience, event="message")

    for name, chat in chats.items():
        others = sorted(chats.keys() - {name})
        assert sorted(each["name"] for each in records(chat, "joined")) == others
        assert records(chat, "left") == []
        heard = {other: [] for other in others}
        for message in records(chat, "message"):
            heard[message["name"]].append(message["text"])
        assert heard == {other: [f"{other} says {n}" for n in range(100)] for other in others}

    def links(host):
        return len(host.run("ss", "-Htn", "state", "established").splitlines())

    wait_until(lambda: {links(host) for host in hosts.values()} == {count - 1}, "one link a pair")


@pytest.fixture
def apart(member, network):
    def make(**options):
        here, there = network.pair()
        return member("Alice", here, **options), member("Bob", there, port=4000, **options)

    return make


def bring(alice, bob):
    with bob.host.entered():
        bob.start_advertising()
    with alice.host.entered():
        alice.invite_address(f"{bob.host.address}:4000")
    return alice.joined("Bob"), bob.joined("Alice")


def test_unreliable_messages_take_udp_to_the_listeners_port(apart):
    alice, bob = apart()
    to_bob, _ = bring(alice, bob)
    wait_until(lambda: alice.uses_datagrams(to_bob), "UDP")
    filter_input(bob.host, "tcp dport 4000 drop")
    alice.send("held up")
    alice.send("by UDP", mode=UNRELIABLE)
    assert bob.expect(nigh.Message, mode=UNRELIABLE).data == b"by UDP"
    assert len(bob.all(nigh.Message)) == 1
    filter_input(bob.host, "udp dport 4000 udp length > 1000 counter")
    alice.send(bytes(nigh.LIMIT_DATAGRAM), mode=UNRELIABLE)
    bob.expect(nigh.Message, data=bytes(nigh.LIMIT_DATAGRAM))
    assert counted(bob.host) == 1


def test_a_firewall_that_blocks_udp_leaves_the_link(apart):
    alice, bob = apart()
    filter_input(bob.host, "udp dport != 5353 counter drop")
    to_bob, to_alice = bring(alice, bob)
    wait_until(lambda: counted(bob.host), "UDP to be tried")
    for sender, receiver in ((alice, bob), (bob, alice)):
        for number in range(20):
            sender.send(str(number), mode=UNRELIABLE)
        heard = [receiver.expect(nigh.Message, mode=UNRELIABLE).data for _ in range(20)]
        assert sorted(map(int, heard)) == list(range(20))
    assert not alice.uses_datagrams(to_bob)
    assert not bob.uses_datagrams(to_alice)


@pytest.mark.long
def test_a_firewall_that_comes_up_later_is_noticed(apart):
    alice, bob = apart()
    to_bob, _ = bring(alice, bob)
    wait_until(lambda: alice.uses_datagrams(to_bob), "UDP")
    filter_input(bob.host, "udp dport != 5353 drop")
    wait_until(lambda: alice.send("ping", mode=UNRELIABLE) and bob.all(nigh.Message), "the link")


def test_a_silent_peer_is_reported_gone_and_taken_back_without_a_question(apart):
    alice, bob = apart(peer_timeout=2)
    to_bob, _ = bring(alice, bob)
    for host in (alice.host, bob.host):
        filter_input(host, "iifname eth0 drop")
    gone = alice.parted("Bob")
    assert gone.reason is nigh.Reason.TIMED_OUT
    assert "2 s" in gone.message
    assert alice.connected_peers() == []
    bob.parted("Alice")

    for host in (alice.host, bob.host):
        host.run("nft", "flush", "ruleset")
    assert alice.joined("Bob") == to_bob
    alice.send("again")
    bob.expect(nigh.Message, data=b"again")
    assert len(alice.all(nigh.Verify)) == len(bob.all(nigh.Verify)) == 1
