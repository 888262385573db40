"""The measurements. A trial yields samples, each a few named figures."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from support import Process, run

from . import meters
from .contenders import IROH, NIGH_CBC, NIGH_GCM, PATIENCE_S, TCP, TLS, Contender, Lap, Pair
from .data import require_memory
from .lab import Lab, Link
from .settings import GIB, KIB, LARGE_FILE_FACTOR, MESSAGE_SIZE, MIB, SMALL_FILE_SIZE

Sample = dict[str, float]
Samples = Iterator[Sample]

SPEED, COST = "MB/s", "CPU-s/GiB"
_FILES = ("send-files", "receive-files")


def throughput(size: int, lap: Lap) -> Sample:
    return {SPEED: size / 1e6 / lap.seconds, COST: lap.cpu_seconds * GIB / size}


def _copy(lab: Lab, contender: Contender, link: Link, size: int, role: str) -> Samples:
    require_memory(3 * size)
    pair = Pair.prepare(lab, contender, link, (role, "receive-files"), lab.source(size))
    lab.warm_memory(size)
    lap = pair.time(pair.server, "received")
    pair.check()
    yield throughput(size, lap)


def _file(contender: Contender, lab: Lab, role: str = "send-files") -> Samples:
    return _copy(lab, contender, lab.fast_link, lab.scale.file, role)


def _far_file(lab: Lab) -> Samples:
    return _copy(lab, NIGH_GCM, lab.far_link, lab.scale.far_link_file, "send-files")


def _command(lab: Lab) -> Samples:
    """The sender's answer to the code starts the clock, which leaves Python's start-up out."""
    require_memory(3 * lab.scale.file)
    link, port, source = lab.fast_link, lab.port(), lab.source(lab.scale.file)
    nigh, flags = (sys.executable, "-m", "nigh"), ("--service", "com.example.bench", "--json")
    receiving = ("receive", "--once", "--yes", "--port", port, "--dir", lab.inbox)
    sending = ("send", "--address", f"{link.server.address}:{port}", source.directory / "0")
    server = lab.spawn(link.server, *nigh, *receiving, *flags)
    server.expect_json(event="advertising")
    client = lab.spawn(link.client, *nigh, *sending, *flags)
    for process in (client, server):
        process.expect_json(event="verify")
    pair = Pair(lab, source, client, server)
    lab.warm_memory(source.size)
    lap = pair.time(server, "received", line="y")
    NIGH_GCM.await_connection(client)
    pair.check(last_event="disconnected")
    yield throughput(source.size, lap)


def _iperf3(lab: Lab, link: Link, size: int) -> Samples:
    port = lab.port()
    server = lab.spawn(link.server, "iperf3", "--server", "--port", port, "--forceflush")
    server.expect("listening")
    sending = ("--client", link.server.address, "--port", port, "--bytes", size, "--json")
    end = json.loads(link.client.run("iperf3", *sending, timeout=PATIENCE_S))["end"]
    received, usage = end["sum_received"], end["cpu_utilization_percent"]
    cores = (usage["host_total"] + usage["remote_total"]) / 100
    yield {
        SPEED: received["bits_per_second"] / 8e6,
        COST: cores * received["seconds"] * GIB / size,
        "least round trip, ms": end["streams"][0]["sender"]["min_rtt"] / 1000,
    }


def _cbc_crypto(lab: Lab) -> Samples:
    cost = json.loads(run(lab.program("cbc-cost"), lab.scale.file // 8))
    yield {COST: (cost["encrypt"] + cost["decrypt"] + 2 * cost["mac"]) * GIB / cost["bytes"]}


def _round_trips(contender: Contender, lab: Lab) -> Samples:
    count = lab.scale.trips
    source = lab.source(count * MESSAGE_SIZE)
    pair = Pair.prepare(lab, contender, lab.fast_link, ("ping", "echo"), source, count, apart=True)
    lap = pair.time(pair.client, "trips")
    pair.check()
    yield {
        "median, µs": lap.event["median"] * 1e6,
        "p99, µs": lap.event["p99"] * 1e6,
        "CPU-s a million": lap.cpu_seconds * 1e6 / count,
    }


def _messages(contender: Contender, lab: Lab) -> Samples:
    count, roles = lab.scale.messages, ("send-messages", "receive-messages")
    source = lab.source(count * MESSAGE_SIZE)
    pair = Pair.prepare(lab, contender, lab.fast_link, roles, source, count)
    lap = pair.time(pair.server, "received")
    pair.check()
    yield {"a second": count / lap.seconds, "CPU-s a million": lap.cpu_seconds * 1e6 / count}


def _busy_link(lab: Lab) -> Samples:
    roles, source = ("send-probes", "receive-probes"), lab.source(lab.scale.busy_link_file)
    pair = Pair.prepare(lab, NIGH_GCM, lab.busy_link, roles, source, lab.scale.idle_probes)
    seconds = pair.time(pair.server, "received").event["seconds"]
    idle, busy = (pair.server.expect_json(event=event) for event in ("idle", "busy"))
    pair.check()
    yield {
        "p99 above idle, ms": (busy["p99"] - idle["median"]) * 1e3,
        "median above idle, ms": (busy["median"] - idle["median"]) * 1e3,
        "idle, ms": idle["median"] * 1e3,
        "file, Mbit/s": source.size * 8e-6 / seconds,
    }


def _small_files(lab: Lab) -> Samples:
    count = lab.scale.small_files
    source = lab.source(SMALL_FILE_SIZE, count)
    pair = Pair.prepare(lab, NIGH_GCM, lab.fast_link, _FILES, source, count)
    lap = pair.time(pair.server, "received")
    pair.check()
    yield {
        "first tenth, ms": lap.event["first_tenth"] * 1e3,
        "last tenth, ms": lap.event["last_tenth"] * 1e3,
        "files a second": count / lap.seconds,
        "CPU-s": lap.cpu_seconds,
    }


def _memory(factor: int, lab: Lab) -> Samples:
    size = lab.scale.file * factor
    require_memory(size)
    pair = Pair.prepare(lab, NIGH_GCM, lab.fast_link, _FILES, lab.source(size, sparse=True))
    pair.time(pair.server, "received")
    sender, receiver = (meters.peak_memory(end) / MIB for end in (pair.client, pair.server))
    pair.check()
    yield {"sender, MiB": sender, "receiver, MiB": receiver}


def _advertiser(lab: Lab, address: str = "any") -> Process:
    """One that echoes messages until it is ended."""
    process = NIGH_GCM.spawn(lab, lab.fast_link.server, "echo", address, "", "", sys.maxsize)
    process.expect_json(event="advertising")
    return process


def _discovery(lab: Lab) -> Samples:
    _advertiser(lab)
    pause = lab.scale.settling_s
    for _ in range(lab.rounds):
        seeker = NIGH_GCM.spawn(lab, lab.fast_link.client, "discover", "", "", "", 0)
        seeker.expect_json(event="prepared")
        time.sleep(pause)
        pause = lab.scale.discovery_gap_s
        started = time.perf_counter()
        seeker.write_line("")
        NIGH_GCM.await_connection(seeker)
        yield {"ms": (time.perf_counter() - started) * 1e3}


def _crowd(lab: Lab) -> Samples:
    count, address = lab.scale.peers, f"{lab.fast_link.server.address}:{lab.port()}"
    hub = _advertiser(lab, address)
    crowd = NIGH_GCM.spawn(lab, lab.fast_link.client, "crowd", address, "", "", count)
    crowd.expect_json(event="prepared")
    threads, memory = meters.threads(hub), meters.private_memory(hub)
    crowd.write_line("")
    crowd.expect_json(PATIENCE_S, event="gathered")
    for _ in range(count):
        NIGH_GCM.await_connection(hub)
    yield {
        "threads with one": threads,
        "threads with all": meters.threads(hub),
        "KiB a peer": (meters.private_memory(hub) - memory) / KIB / (count - 1),
    }


def _idle(lab: Lab) -> Samples:
    # Bluetooth would have a timer due: it keeps looking for the system bus that the lab hides.
    command = "env", "NIGH_MEDIUMS=lan", *NIGH_GCM.command(lab)
    advertiser = lab.spawn(lab.fast_link.server, *command, "echo", "any", "", "", sys.maxsize)
    advertiser.expect_json(event="advertising")
    time.sleep(lab.scale.settling_s)
    switches, cpu = meters.context_switches(advertiser), meters.cpu_seconds(advertiser)
    time.sleep(lab.scale.idle_s)
    sample = {
        "wake-ups": meters.context_switches(advertiser) - switches,
        "CPU-s": meters.cpu_seconds(advertiser) - cpu,
    }
    # A dead or hung process would not wake either.
    seeker = NIGH_GCM.spawn(lab, lab.fast_link.client, "discover", "", "", "", 0)
    seeker.write_line("")
    NIGH_GCM.await_connection(seeker)
    yield sample


@dataclass(frozen=True)
class Trial:
    measure: Callable[[Lab], Samples]
    # It races nobody, so it needs no turn in each round.
    once: bool = False


TRIALS = {
    "iperf3": Trial(lambda lab: _iperf3(lab, lab.fast_link, lab.scale.file)),
    "tcp-file": Trial(partial(_file, TCP)),
    "tls-file": Trial(partial(_file, TLS)),
    "nigh-gcm": Trial(partial(_file, NIGH_GCM)),
    "nigh-command": Trial(_command),
    "nigh-stream": Trial(partial(_file, NIGH_GCM, role="send-stream")),
    "iroh-file": Trial(partial(_file, IROH)),
    "cbc-crypto": Trial(_cbc_crypto),
    "nigh-cbc": Trial(partial(_file, NIGH_CBC)),
    "tcp-trip": Trial(partial(_round_trips, TCP)),
    "tls-trip": Trial(partial(_round_trips, TLS)),
    "nigh-trip": Trial(partial(_round_trips, NIGH_GCM)),
    "tcp-messages": Trial(partial(_messages, TCP)),
    "tls-messages": Trial(partial(_messages, TLS)),
    "nigh-messages": Trial(partial(_messages, NIGH_GCM)),
    "nigh-busy": Trial(_busy_link),
    "iperf3-far": Trial(lambda lab: _iperf3(lab, lab.far_link, lab.scale.far_link_file)),
    "nigh-far": Trial(_far_file),
    "nigh-files": Trial(_small_files),
    "nigh-discovery": Trial(_discovery, once=True),
    "nigh-crowd": Trial(_crowd, once=True),
    "nigh-idle": Trial(_idle, once=True),
    "nigh-memory": Trial(partial(_memory, 1), once=True),
    "nigh-memory-large": Trial(partial(_memory, LARGE_FILE_FACTOR), once=True),
}
