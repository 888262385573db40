"""How much work each row does, and on what links."""

from dataclasses import dataclass

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
CORES = 2
MESSAGE_SIZE = 64  # As in c/common.h.
SMALL_FILE_SIZE = 4 * KIB
LARGE_FILE_FACTOR = 10
LOSS_PERCENT = 5


@dataclass(frozen=True)
class Scale:
    file: int = GIB
    busy_link_file: int = 24 * MIB
    far_link_file: int = 256 * MIB
    trips: int = 10_000
    messages: int = 200_000
    idle_probes: int = 50
    small_files: int = 10_000
    peers: int = 200
    # An advertiser's opening announcements are over after 3 s, and its next is due a minute later.
    settling_s: float = 4.5
    idle_s: float = 10
    # A responder may multicast a record only once a second.
    discovery_gap_s: float = 1.2
    members: int = 32
    member_messages: int = 100
    loss_probes: int = 1000
    notifications: int = 2000
    long_burst: int = 10_000
    reads: int = 300
    bluetooth_file: int = 2 * MIB


SMOKE = Scale(
    file=2 * MIB,
    busy_link_file=MIB // 2,
    far_link_file=MIB // 2,
    trips=50,
    messages=2000,
    idle_probes=5,
    small_files=20,
    peers=4,
    settling_s=0,
    idle_s=0.1,
    discovery_gap_s=0,
    members=3,
    member_messages=5,
    loss_probes=20,
    notifications=20,
    long_burst=50,
    reads=10,
    bluetooth_file=64 * KIB,
)


@dataclass(frozen=True)
class Shape:
    """A link's rate and queue, and its delay in each direction."""

    mbit_s: int
    queue_ms: int
    delay_ms: int = 0


BUSY_LINK = Shape(mbit_s=100, queue_ms=10)
# The queue holds one round trip, which TCP needs to keep the link full after a loss.
FAR_LINK = Shape(mbit_s=1000, queue_ms=20, delay_ms=10)


def size_text(size: int) -> str:
    unit, name = next(
        each for each in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")) if size >= each[0]
    )
    return f"{size / unit:g} {name}"
