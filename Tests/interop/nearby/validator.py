"""What a sender must get right for Google's engine, and for the phones that are stricter still.

Google's engine drops most bad frames in silence. Here each raises `Violation`.
"""

from dataclasses import dataclass, field

from . import frames
from .schema import pb


class Violation(AssertionError):
    """The other side broke the protocol."""


def demand(condition, rule):
    if not condition:
        raise Violation(rule)


def demand_fields(message, *names):
    for name in names:
        demand(message.HasField(name), f"{message.DESCRIPTOR.name} must state its {name}")


def demand_text(value, what, *forbidden):
    demand(value.decode(errors="ignore").encode() == value, f"{what} must be UTF-8")
    for pattern in forbidden:
        demand(pattern not in value, f"{what} must not contain {pattern}")


def parse_frame(data):
    """The V1Frame in `data`, once it has passed the checks that need no state."""
    offline = pb.OfflineFrame.FromString(data)
    demand(offline.version == 1, "the version must be 1")
    frame = offline.v1
    demand_fields(frame, "type")
    if frame.type == frames.REQUEST:
        request = frame.request
        demand(request.endpoint_id and request.endpoint_name, "a request needs an ID and a name")
        demand_text(request.endpoint_name, "the endpoint name")
    elif frame.type == frames.RESPONSE:
        demand_fields(frame.response, "status", "response")
    elif frame.type == frames.PAYLOAD:
        _check_transfer(frame.transfer)
    elif frame.type == frames.UPGRADE:
        demand_fields(frame.upgrade, "event")
    elif frame.type == frames.KEEP_ALIVE:
        demand_fields(frame.keep_alive, "ack", "sequence_number")
    return frame


def _check_transfer(transfer):
    demand_fields(transfer, "packet_type", "header")
    if transfer.packet_type == frames.PAYLOAD_ACK:
        return
    header = transfer.header
    demand_fields(header, "id", "total_size")
    demand(header.total_size >= frames.UNKNOWN_SIZE, "the size must be -1 or more")
    if header.type == frames.FILE:
        demand_text(header.file_name, "a file name", b"/", b"\\", b":", b"\0")
        demand_text(header.parent_folder, "a folder", b"..", b":", b"\0")
    if transfer.packet_type == frames.DATA:
        part = transfer.chunk
        demand_fields(part, "flags", "offset")
    else:
        part = transfer.control
        demand_fields(part, "event", "offset")
    demand(part.offset >= 0, "an offset must not be negative")
    within = header.total_size == frames.UNKNOWN_SIZE or part.offset <= header.total_size
    demand(within, "an offset must not pass the size")


@dataclass
class Incoming:
    """One payload, put together from its chunks."""

    header: object
    may_end_with_data: bool = False
    data: bytearray = field(default_factory=bytearray)
    chunk_count: int = 0
    whole: bool = False

    def __post_init__(self):
        header = self.header
        demand(header.id != 0, "a payload ID must not be 0")
        demand(header.type != 0, "a payload needs a type")
        unknown_size = header.total_size == frames.UNKNOWN_SIZE
        demand(unknown_size == (header.type == frames.STREAM), "only a stream has no size")

    def add(self, header, chunk):
        demand(not self.whole, "nothing may follow the last chunk")
        demand(header == self.header, "every chunk must repeat the header")
        demand(chunk.offset == len(self.data), "chunks must be contiguous")
        demand_fields(chunk, "index")
        demand(chunk.index == self.chunk_count, "chunks must be numbered from 0")
        self.data += chunk.body
        self.chunk_count += 1
        if chunk.flags == frames.LAST_CHUNK:
            is_message = self.may_end_with_data and header.type == frames.BYTES
            demand(is_message or not chunk.HasField("body"), "the last chunk must be empty")
            demand(header.total_size in (-1, len(self.data)), "the size must be true")
            self.whole = True
        else:
            demand(chunk.flags == 0 and chunk.body, "only the last chunk may be empty")
            unsplit = header.type != frames.BYTES or len(chunk.body) == header.total_size
            demand(unsplit, "bytes must come in one chunk")
