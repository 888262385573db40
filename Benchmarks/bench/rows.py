"""The table's rows: which trials each compares, and its targets."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from . import bluetooth, sessions
from .results import Results, number
from .settings import (
    BUSY_LINK,
    FAR_LINK,
    GIB,
    LARGE_FILE_FACTOR,
    LOSS_PERCENT,
    MESSAGE_SIZE,
    SMALL_FILE_SIZE,
    Scale,
    size_text,
)
from .trials import COST, SPEED

TIMES = "\N{MULTIPLICATION SIGN}"
_RELATIONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Outcome:
    """`value` is held against the targets. The texts give the figures behind it."""

    value: float
    nigh: str
    yardstick: str = ""


Judge = Callable[[Results], Outcome]


@dataclass(frozen=True)
class Row:
    work: str
    trials: tuple[str, ...]
    judge: Judge
    unit: str
    relation: str
    must: float
    aim: float | None = None

    def meets(self, value: float, target: float) -> bool:
        return bool(_RELATIONS[self.relation](value, target))


def _speed(results: Results, trial: str) -> str:
    return f"{results.text(trial, SPEED)} {SPEED}, {number(results.median(trial, COST))} {COST}"


def _race(
    ours: str,
    theirs: str,
    label: str,
    figure: str = SPEED,
    describe: Callable[[Results, str], str] = _speed,
) -> Judge:
    return lambda results: Outcome(
        results.median(ours, figure) / results.median(theirs, figure),
        describe(results, ours),
        f"{label}: {describe(results, theirs)}",
    )


def _cbc(results: Results) -> Outcome:
    cost = min(results.values("tcp-file", COST)) + results.median("cbc-crypto", COST)
    limit = results.cores * GIB / 1e6 / cost
    return Outcome(
        100 * results.median("nigh-cbc", SPEED) / limit,
        _speed(results, "nigh-cbc"),
        f"The limit: {number(limit)} {SPEED}, {number(cost)} {COST}",
    )


def _trip(results: Results, trial: str) -> str:
    return f"{results.text(trial, 'median, µs')} µs, p99 {number(results.median(trial, 'p99, µs'))}"


def _rate(results: Results, trial: str) -> str:
    return results.text(trial, "a second")


def _busy(results: Results) -> Outcome:
    def median(figure: str) -> str:
        return number(results.median("nigh-busy", figure))

    return Outcome(
        results.median("nigh-busy", "p99 above idle, ms"),
        f"p99 {results.text('nigh-busy', 'p99 above idle, ms')} ms, median "
        f"{median('median above idle, ms')}; the file at {median('file, Mbit/s')} Mbit/s",
        f"Idle: {median('idle, ms')} ms",
    )


def _mesh(results: Results) -> Outcome:
    return Outcome(
        results.median("nigh-mesh", sessions.MESHED),
        f"{results.text('nigh-mesh', sessions.MESHED)} s; then all messages in "
        f"{results.text('nigh-mesh', sessions.DELIVERED)} s",
    )


def _loss(results: Results) -> Outcome:
    def median(figure: str) -> str:
        return number(results.median("nigh-loss", figure))

    return Outcome(
        results.median("nigh-loss", sessions.UNRELIABLE),
        f"Unreliable: p99 {results.text('nigh-loss', sessions.UNRELIABLE)} ms, median "
        f"{median('unreliable median, ms')}, {median('unreliable lost, %')}% lost",
        f"Reliable: p99 {results.text('nigh-loss', sessions.RELIABLE)} ms, median "
        f"{median('reliable median, ms')}; the file at {median('file, Mbit/s')} Mbit/s",
    )


def _files(trial: str, results: Results) -> Outcome:
    first, last = "first tenth, ms", "last tenth, ms"
    return Outcome(
        results.median(trial, last) / results.median(trial, first),
        f"{results.text(trial, last)} ms",
        f"The first tenth: {results.text(trial, first)} ms",
    )


def _threads(results: Results) -> Outcome:
    one, many = (results.median("nigh-crowd", f"threads with {n}") for n in ("one", "all"))
    return Outcome(many - one, number(many), f"One peer: {number(one)}")


def _memory(results: Results) -> Outcome:
    small, large = (
        [results.median(trial, f"{end}, MiB") for end in ("sender", "receiver")]
        for trial in ("nigh-memory", "nigh-memory-large")
    )
    text = "{} MiB sending, {} receiving"
    return Outcome(
        max(map(operator.truediv, large, small)),
        text.format(*map(number, large)),
        "A tenth of it: " + text.format(*map(number, small)),
    )


def _alone(trial: str, figure: str) -> Judge:
    return lambda results: Outcome(
        results.median(trial, figure), f"{results.text(trial, figure)} {figure}"
    )


def _share(ours: str, theirs: str) -> Judge:
    def describe(results: Results, trial: str) -> str:
        return f"{results.text(trial, bluetooth.SPEED)} {bluetooth.SPEED}"

    def judge(results: Results) -> Outcome:
        outcome = _race(ours, theirs, "A raw socket", bluetooth.SPEED, describe)(results)
        return replace(outcome, value=100 * outcome.value)

    return judge


def rows(scale: Scale) -> dict[str, Row]:
    return lan_rows(scale) | bluetooth_rows(scale)


def bluetooth_rows(scale: Scale) -> dict[str, Row]:
    file = size_text(scale.bluetooth_file)
    return {
        "notify": Row(
            "20-byte notifications from Python, a second",
            ("nigh-notify", "bless-notify"),
            _race("nigh-notify", "bless-notify", "bless", bluetooth.RATE, _rate),
            TIMES, ">", must=1.0,
        ),
        "notify-c": Row(
            "20-byte notifications from C, a second",
            ("nigh-c-notify", "bless-notify"),
            _race("nigh-c-notify", "bless-notify", "bless", bluetooth.RATE, _rate),
            TIMES, ">", must=1.0,
        ),
        "read": Row(
            "20-byte read answered in Python, round trip",
            ("nigh-read", "bless-read"),
            _race("nigh-read", "bless-read", "bless", "median, µs", _trip),
            TIMES, "<", must=1.0,
        ),
        "read-c": Row(
            "20-byte read answered in C, round trip",
            ("nigh-c-read", "bless-read"),
            _race("nigh-c-read", "bless-read", "bless", "median, µs", _trip),
            TIMES, "<", must=1.0,
        ),
        "burst": Row(
            f"{scale.long_burst:,} notifications",
            ("nigh-burst",),
            _alone("nigh-burst", bluetooth.FAULTS),
            "", "≤", must=0,
        ),
        "l2cap": Row(
            f"{file} file over BLE (L2CAP), with air time",
            ("nigh-l2cap", "raw-l2cap"),
            _share("nigh-l2cap", "raw-l2cap"),
            "%", "≥", must=80,
        ),
        "rfcomm": Row(
            f"{file} file over Classic (RFCOMM), with air time",
            ("nigh-rfcomm", "raw-rfcomm"),
            _share("nigh-rfcomm", "raw-rfcomm"),
            "%", "≥", must=80,
        ),
        "l2cap-cpu": Row(
            "The same over BLE, with no air time",
            ("nigh-l2cap-cpu", "raw-l2cap-cpu"),
            _share("nigh-l2cap-cpu", "raw-l2cap-cpu"),
            "%", "≥", must=80,
        ),
        "rfcomm-cpu": Row(
            "The same over Classic, with no air time",
            ("nigh-rfcomm-cpu", "raw-rfcomm-cpu"),
            _share("nigh-rfcomm-cpu", "raw-rfcomm-cpu"),
            "%", "≥", must=80,
        ),
    }  # fmt: skip


def lan_rows(scale: Scale) -> dict[str, Row]:
    file = size_text(scale.file)
    return {
        "gcm": Row(
            f"{file} file, GCM",
            ("nigh-gcm", "tls-file", "tcp-file", "iperf3"),
            _race("nigh-gcm", "tls-file", "TLS"),
            TIMES, "≥", must=1.0, aim=1.2,
        ),
        "iroh": Row(
            f"{file} file, GCM, against iroh",
            ("nigh-gcm", "iroh-file"),
            _race("nigh-gcm", "iroh-file", "iroh"),
            TIMES, ">", must=1.0,
        ),
        "cbc": Row(
            f"{file} file, CBC with HMAC",
            ("nigh-cbc", "tcp-file", "cbc-crypto"),
            _cbc,
            "%", "≥", must=75, aim=90,
        ),
        "command": Row(
            f"{file} file from the `nigh` command",
            ("nigh-command", "nigh-gcm"),
            _race("nigh-command", "nigh-gcm", "From C"),
            TIMES, "≥", must=0.95, aim=1.0,
        ),
        "stream": Row(
            f"{file} stream from a pipe",
            ("nigh-stream", "nigh-gcm"),
            _race("nigh-stream", "nigh-gcm", "The file"),
            TIMES, "≥", must=0.7, aim=0.9,
        ),
        "trip": Row(
            f"{MESSAGE_SIZE}-byte message, round trip",
            ("nigh-trip", "tcp-trip", "tls-trip"),
            _race("nigh-trip", "tcp-trip", "Raw TCP", "median, µs", _trip),
            TIMES, "≤", must=3, aim=2,
        ),
        "messages": Row(
            f"{MESSAGE_SIZE}-byte messages one way, a second",
            ("nigh-messages", "tls-messages", "tcp-messages"),
            _race("nigh-messages", "tls-messages", "TLS", "a second", _rate),
            TIMES, "≥", must=1.0, aim=2,
        ),
        "busy": Row(
            f"A message's added delay while a file fills {BUSY_LINK.mbit_s} Mbit/s",
            ("nigh-busy",),
            _busy,
            " ms", "≤", must=50, aim=20,
        ),
        "far": Row(
            f"{size_text(scale.far_link_file)} file at {FAR_LINK.mbit_s / 1000:g} Gbit/s, "
            f"with {FAR_LINK.delay_ms} ms of delay each way",
            ("nigh-far", "iperf3-far"),
            _race("nigh-far", "iperf3-far", "iperf3"),
            TIMES, "≥", must=0.93, aim=0.97,
        ),
        "files": Row(
            f"The last tenth of {scale.small_files:,} files of {size_text(SMALL_FILE_SIZE)}",
            ("nigh-files",),
            partial(_files, "nigh-files"),
            TIMES, "≤", must=2, aim=1.0,
        ),
        "share": Row(
            f"{file} file by Quick Share, from the `nigh` command",
            ("nigh-share", "nigh-command"),
            _race("nigh-share", "nigh-command", "With `--service`"),
            TIMES, "≥", must=0.9, aim=1.0,
        ),
        "share-files": Row(
            f"The last tenth of {scale.small_files:,} files, by Quick Share",
            ("nigh-share-files",),
            partial(_files, "nigh-share-files"),
            TIMES, "≤", must=2, aim=1,
        ),
        "discovery": Row(
            "Start of discovery to connected",
            ("nigh-discovery",),
            _alone("nigh-discovery", "ms"),
            " ms", "≤", must=150, aim=50,
        ),
        "threads": Row(
            f"Threads with {scale.peers} connected peers",
            ("nigh-crowd",),
            _threads,
            " more", "≤", must=0,
        ),
        "peers": Row(
            f"Memory with {scale.peers} idle peers",
            ("nigh-crowd",),
            _alone("nigh-crowd", "KiB a peer"),
            " KiB", "≤", must=128, aim=32,
        ),
        "idle": Row(
            f"Wake-ups of an advertiser in {scale.idle_s:g} s with no timer due",
            ("nigh-idle",),
            _alone("nigh-idle", "wake-ups"),
            "", "≤", must=0,
        ),
        "memory": Row(
            f"Peak memory for a {size_text(scale.file * LARGE_FILE_FACTOR)} file",
            ("nigh-memory", "nigh-memory-large"),
            _memory,
            TIMES, "≤", must=1.25,
        ),
        "mesh": Row(
            f"{scale.members} peers, started together, to one full mesh",
            ("nigh-mesh",),
            _mesh,
            " s", "≤", must=5,
        ),
        "loss": Row(
            f"A session message's delay with {LOSS_PERCENT}% loss and a file in flight",
            ("nigh-loss",),
            _loss,
            " ms", "≤", must=50, aim=20,
        ),
    }  # fmt: skip
