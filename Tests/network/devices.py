"""nigh programs on test hosts, and what they report."""

import json
import sys
import time
from pathlib import Path

from support import PATIENCE_S, wait_until

SERVICE = "com.example.chat"


class Device:
    """A process with one manager. An event is a dictionary with its class name under "event"."""

    def __init__(self, host, name="device", invites=False, **options):
        settings = {"service_id": SERVICE, "name": name, "invites": invites, **options}
        program = Path(__file__).with_name("device_program.py")
        self.process = host.spawn(
            sys.executable, program, json.dumps(settings), env={"NIGH_LOG": "debug"}
        )
        self.endpoint = self.port = None

    def events(self, *kinds, **fields):
        """All so far of these kinds and with these fields."""
        every = map(json.loads, list(self.process.lines))
        return [e for e in every if e["event"] in kinds and fields.items() <= e.items()]

    def wait(self, *kinds, count=1, timeout=PATIENCE_S, **fields):
        """Returns the `count`th such event, whenever it came."""
        return wait_until(
            lambda: self.events(*kinds, **fields)[count - 1 :], f"{kinds} with {fields}", timeout
        )[0]

    def wait_for_log(self, text):
        return wait_until(lambda: [line for line in self.process.errors if text in line], text)[0]

    def attempt(self, *call):
        """Makes a call, and returns its "Done" or "Raised"."""
        count = len(self.events("Done", "Raised")) + 1
        self.process.write_line(json.dumps(call))
        return self.wait("Done", "Raised", count=count)

    def call(self, *call):
        """Makes a call that must succeed, and returns when it began."""
        outcome = self.attempt(*call)
        assert outcome["event"] == "Done", outcome
        return outcome["time"]

    def advertise(self, *info):
        count = len(self.events("Advertising")) + 1
        self.call("advertise", *info)
        event = self.wait("Advertising", count=count)
        self.endpoint, self.port = event["endpoint"], event["port"]
        return self

    def discover(self):
        self.call("discover")
        return self

    def find(self, other):
        return self.wait("PeerFound", endpoint=other.endpoint)

    def connect(self, other, address=None):
        """Connects through discovery, or else by address, and checks that the codes agree."""
        mine, theirs = (len(side.events("Connected")) + 1 for side in (self, other))
        if address:
            self.call("request_address", address)
        else:
            self.call("request", self.find(other)["endpoint"])
        connected = self.wait("Connected", count=mine)
        other.wait("Connected", count=theirs)
        assert self.events("Verify")[-1]["code"] == other.events("Verify")[-1]["code"]
        return connected

    def fail_to_connect(self, address):
        count = len(self.events("ConnectionFailed")) + 1
        self.call("request_address", address)
        return self.wait("ConnectionFailed", count=count)

    def listed(self):
        """The sorted endpoints that are found and not lost."""
        endpoints = []
        for event in self.events("PeerFound", "PeerLost"):
            change = endpoints.append if event["event"] == "PeerFound" else endpoints.remove
            change(event["endpoint"])
        return sorted(endpoints)


def now():
    """The clock of the events' "time", which all hosts share."""
    return time.monotonic()


def sockets(host, *query):
    """The (local, remote) addresses of the sockets that `ss` selects."""
    lines = host.run("ss", "--no-header", "--numeric", *query).splitlines()
    return sorted(tuple(line.split()[-2:]) for line in lines)


def firewall(host, *rules):
    """Filters the host's input with these nftables rules."""
    chain = "\n".join(["type filter hook input priority 0;", *rules])
    table = f"table inet filter {{\nchain input {{\n{chain}\n}}\n}}\n"
    host.run("nft", "--file", "-", input="flush ruleset\n" + table)
