"""The trials of sessions."""

import time

from support import Network, Process

from .lab import Lab
from .settings import GIB
from .trials import Samples, Trial

MESHED, DELIVERED = "to a full mesh, s", "to deliver, s"
UNRELIABLE, RELIABLE = "unreliable p99, ms", "reliable p99, ms"
_PATIENCE_S = 120


def _start(peers: list[Process]) -> float:
    for peer in peers:
        peer.expect_json(_PATIENCE_S, event="prepared")
    began = time.monotonic()
    for peer in peers:
        peer.write_line("")
    return began


def _phase(peers: list[Process], event: str) -> float:
    """Seconds from their start until the last of them reports `event`, by their own clock."""
    began = _start(peers)
    return max(float(peer.expect_json(_PATIENCE_S, event=event)["at"]) for peer in peers) - began


def _mesh(lab: Lab) -> Samples:
    command = lab.program("group-peer"), "mesh", lab.scale.members, lab.scale.member_messages
    with Network() as network:
        peers = [lab.spawn(host, *command) for host in network.crowd(lab.scale.members)]
        yield {MESHED: _phase(peers, "meshed"), DELIVERED: _phase(peers, "delivered")}


def _loss(lab: Lab) -> Samples:
    link, count, program = lab.lossy_link, lab.scale.loss_probes, lab.program("group-peer")
    file = lab.source(GIB, sparse=True).directory / "0"
    listener = lab.spawn(link.server, program, "listen", count)
    peers = [listener, lab.spawn(link.client, program, "probe", count, file)]
    _phase(peers, "meshed")
    _start(peers)
    totals, unreliable, reliable = (
        listener.expect_json(_PATIENCE_S, event=event)
        for event in ("totals", "unreliable", "reliable")
    )
    yield {
        UNRELIABLE: 1000 * unreliable["p99"],
        "unreliable median, ms": 1000 * unreliable["median"],
        "unreliable lost, %": 100 - 100 * totals["datagrams"] / count,
        RELIABLE: 1000 * reliable["p99"],
        "reliable median, ms": 1000 * reliable["median"],
        "file, Mbit/s": totals["file_rate"] * 8 / 1e6,
    }


TRIALS = {"nigh-mesh": Trial(_mesh), "nigh-loss": Trial(_loss)}
