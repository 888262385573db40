"""The trials that run in the Bluetooth rig."""

import sys
from functools import partial
from typing import Any

from support import Process
from support.paths import RIG

from . import meters
from .contenders import NIGH_GCM, PATIENCE_S, Pair
from .errors import FailedError
from .lab import Lab
from .trials import Sample, Samples, Trial

RATE, FAULTS, SPEED = "a second", "lost or out of order", "kB/s"
SERVER_COST, CENTRAL_SHARE = "server's CPU-ms each", "% of the CPU in the central"


def _serve(lab: Lab, contender: str, work: str, count: int) -> tuple[dict[str, Any], Sample]:
    """What the central reports, and where the CPU went meanwhile."""
    adapter, link = lab.rig().adapters[0], lab.offline_link
    in_python = sys.executable, "-m", "bench.gatt_server", contender
    program = (lab.program("gatt-server"),) if contender == "c" else in_python
    server = lab.spawn(link.server, *program, adapter.name)
    server.expect_json(PATIENCE_S, event="advertising")
    task = RIG / "hci", adapter.address, work, count
    central = lab.spawn(link.client, lab.program("att-central"), *task)
    server.expect_json(event="subscribed")
    central.write_line("")
    central.expect_json(PATIENCE_S, event="warm")

    def usage() -> tuple[float, float, float]:
        return meters.cpu_seconds(server), meters.cpu_seconds(central), meters.busy_seconds()

    before = usage()
    central.write_line("")
    report = central.expect_json(PATIENCE_S, event="timed")
    in_server, in_central, in_all = (now - then for now, then in zip(usage(), before, strict=True))
    share = 100 * in_central / max(in_all, in_server + in_central)
    return report, {SERVER_COST: in_server * 1000 / count, CENTRAL_SHARE: share}


def _reads(contender: str, lab: Lab) -> Samples:
    report, costs = _serve(lab, contender, "read", lab.scale.reads)
    yield {"median, µs": report["median"] * 1e6, "p99, µs": report["p99"] * 1e6, **costs}


def _burst(lab: Lab, contender: str, count: int) -> Sample:
    report, costs = _serve(lab, contender, "notify", count)
    if not report["arrived"]:
        raise FailedError("no notification came")
    faults = count - report["arrived"] + report["misplaced"]
    return {RATE: report["arrived"] / report["seconds"], FAULTS: faults, **costs}


def _notifications(contender: str, lab: Lab) -> Samples:
    sample = _burst(lab, contender, lab.scale.notifications)
    if faults := sample.pop(FAULTS):
        raise FailedError(f"{faults} notifications were {FAULTS}")
    yield sample


def _long_burst(lab: Lab) -> Samples:
    yield _burst(lab, "nigh", lab.scale.long_burst)


def _time_copy(lab: Lab, client: Process, server: Process) -> Samples:
    for process in (client, server):
        process.expect_json(event="prepared")
    pair = Pair(lab, lab.source(lab.scale.bluetooth_file), client, server)
    before = meters.busy_seconds()
    lap = pair.time(server, "received")
    busy = meters.busy_seconds() - before
    pair.check()
    yield {
        SPEED: pair.source.size / 1e3 / lap.seconds,
        "% of the time in the two ends": 100 * lap.cpu_seconds / lap.seconds,
        "% idle": max(0, 100 - 100 * busy / lap.seconds),
    }


def _nigh_copy(medium: str, lab: Lab, has_air_time: bool = True) -> Samples:
    link, adapters = lab.offline_link, lab.rig().adapters
    adapters[0].limit_speed(has_air_time)
    program = "env", f"NIGH_MEDIUMS={medium}", *NIGH_GCM.command(lab)
    job = lab.source(lab.scale.bluetooth_file).directory, lab.inbox, 1
    server = lab.spawn(link.server, *program, "receive-files", adapters[0].name, *job)
    server.expect_json(event="advertising")
    client = lab.spawn(link.client, *program, "send-files", adapters[1].name, *job)
    for process in (client, server):
        NIGH_GCM.await_connection(process, medium)
    return _time_copy(lab, client, server)


def _raw_copy(protocol: str, lab: Lab, has_air_time: bool = True) -> Samples:
    link, rig = lab.offline_link, lab.rig()
    rig.adapters[0].limit_speed(has_air_time)
    here, there = rig.adapters[1].address, rig.adapters[0].address
    source, program = lab.source(lab.scale.bluetooth_file), lab.program("bluetooth-peer")
    job = there, source.directory, lab.inbox, source.size
    if protocol == "l2cap":
        rig.advertise(rig.adapters[0])
    else:
        rig.adapters[0].set("Discoverable", True)
    server = lab.spawn(link.server, program, protocol, "receive", there, *job)
    server.expect_json(event="listening")
    return _time_copy(lab, lab.spawn(link.client, program, protocol, "send", here, *job), server)


TRIALS = {
    "bless-notify": Trial(partial(_notifications, "bless")),
    "nigh-notify": Trial(partial(_notifications, "nigh")),
    "nigh-c-notify": Trial(partial(_notifications, "c")),
    "bless-read": Trial(partial(_reads, "bless")),
    "nigh-read": Trial(partial(_reads, "nigh")),
    "nigh-c-read": Trial(partial(_reads, "c")),
    "raw-l2cap": Trial(partial(_raw_copy, "l2cap")),
    "nigh-l2cap": Trial(partial(_nigh_copy, "ble")),
    "raw-rfcomm": Trial(partial(_raw_copy, "rfcomm")),
    "nigh-rfcomm": Trial(partial(_nigh_copy, "classic")),
    "raw-l2cap-cpu": Trial(partial(_raw_copy, "l2cap", has_air_time=False)),
    "nigh-l2cap-cpu": Trial(partial(_nigh_copy, "ble", has_air_time=False)),
    "raw-rfcomm-cpu": Trial(partial(_raw_copy, "rfcomm", has_air_time=False)),
    "nigh-rfcomm-cpu": Trial(partial(_nigh_copy, "classic", has_air_time=False)),
    "nigh-burst": Trial(_long_burst, once=True),
}
