"""Quick Share, from `nigh send` to `nigh receive`. The sender's answer starts the clock."""

import sys
import time

from .contenders import NIGH_GCM, PATIENCE_S, Pair
from .data import Source, require_memory
from .lab import Lab
from .settings import SMALL_FILE_SIZE
from .trials import Samples, Trial, throughput


def _pair(lab: Lab, source: Source) -> Pair:
    link, port = lab.fast_link, lab.port()
    nigh = sys.executable, "-m", "nigh"
    receiving = "receive", "--json", "--once", "--yes", "--port", port, "--dir", lab.inbox
    sending = "send", "--json", "--address", f"{link.server.address}:{port}"
    server = lab.spawn(link.server, *nigh, *receiving)
    server.expect_json(event="advertising")
    client = lab.spawn(link.client, *nigh, *sending, *source.directory.iterdir())
    client.expect_json(event="verify")
    return Pair(lab, source, client, server)


def _file(lab: Lab) -> Samples:
    require_memory(3 * lab.scale.file)
    pair = _pair(lab, lab.source(lab.scale.file))
    lab.warm_memory(lab.scale.file)
    lap = pair.time(pair.server, "received", line="y")
    NIGH_GCM.await_connection(pair.client)
    pair.check()
    yield throughput(lab.scale.file, lap)


def _small_files(lab: Lab) -> Samples:
    count = lab.scale.small_files
    pair = _pair(lab, lab.source(SMALL_FILE_SIZE, count))
    started = time.perf_counter()
    pair.client.write_line("y")
    arrivals = []
    for _ in range(count):
        pair.server.expect_json(PATIENCE_S, event="received")
        arrivals.append(time.perf_counter())
    pair.check()
    tenth = count // 10
    yield {
        "first tenth, ms": (arrivals[tenth] - arrivals[0]) * 1e3,
        "last tenth, ms": (arrivals[-1] - arrivals[-1 - tenth]) * 1e3,
        "files a second": count / (arrivals[-1] - started),
    }


TRIALS = {"nigh-share": Trial(_file), "nigh-share-files": Trial(_small_files)}
