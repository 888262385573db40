"""The echo host in a process of its own, where it can be measured and can crash alone."""

import contextlib
import os
import re
import sys
from pathlib import Path

from application import SERVICE, ports
from nearby import frames
from nearby.frames import BYTES
from nearby.link import Link
from nearby.peer import Peer

from support import wait_until

# Each flood would take several times this much if the host kept it.
MEMORY_GROWTH_LIMIT = 40 << 20
DESCRIPTOR_GROWTH_LIMIT = 300


class EchoHost(contextlib.ExitStack):
    def __init__(self, spawn, *directory):
        super().__init__()
        self.port = next(ports)
        script = Path(__file__).with_name("echo_host.py")
        self.process = spawn(sys.executable, script, SERVICE, self.port, *directory)
        self.process.expect("listening")
        self.honest = self.connect()
        self.memory_before, self.descriptors_before = self.peak_memory(), self.descriptors()

    def dial(self):
        return Peer(self.enter_context(contextlib.closing(Link.dial(self.port))), "client")

    def meet(self):
        peer = self.dial()
        # A mock sends no keep-alives of its own, and has to outlast the longest test.
        peer.open(keep_alive_interval_millis=60_000, keep_alive_timeout_millis=600_000)
        peer.shake_hands()
        return peer

    def connect(self):
        peer = self.meet()
        peer.respond()
        peer.await_response()
        return peer

    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def check_unharmed(self):
        self.honest.send_payload(BYTES, b"still there?")
        assert self.honest.await_frame(frames.PAYLOAD).transfer.chunk.body == b"still there?"
        self.honest.ping()
        assert self.peak_memory() - self.memory_before < MEMORY_GROWTH_LIMIT
        assert self.descriptors() - self.descriptors_before < DESCRIPTOR_GROWTH_LIMIT

    def check_descriptors_return(self):
        wait_until(lambda: self.descriptors() <= self.descriptors_before, "descriptors to close")
