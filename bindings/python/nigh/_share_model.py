"""The values that Quick Share's calls and events share. The numbers are those of nigh.h."""

from dataclasses import dataclass

from ._arguments import PathName
from ._model import OpenEnum, Peer

LIMIT_SHARE_ITEMS = 65536
LIMIT_QR_CODE = 256


class DeviceType(OpenEnum):
    """What a device says it is, to choose an icon by."""

    UNKNOWN = 0
    PHONE = 1
    TABLET = 2
    LAPTOP = 3
    CAR = 4
    FOLDABLE = 5
    XR = 6


class ItemKind(OpenEnum):
    """What an item is. All but a file are texts, which nigh never opens or saves."""

    FILE = 1
    TEXT = 2
    URL = 3
    ADDRESS = 4
    PHONE = 5


class Refusal(OpenEnum):
    """Why a receiver declines. The sender is told."""

    DECLINED = 0
    NO_SPACE = 1
    UNSUPPORTED = 2


class ShareOutcome(OpenEnum):
    """How a transfer ended. Take a value that has no name for a failure."""

    DONE = 1
    """Every item went through."""
    PARTLY_DONE = 2
    """It ran to its end, but some items failed."""
    DECLINED = 3
    """This side said no."""
    REJECTED = 4
    """The peer said no."""
    NO_SPACE = 5
    """The receiver has no room for it."""
    UNSUPPORTED = 6
    """The receiver does not take that kind of item."""
    CANCELED = 7
    """This side canceled."""
    CANCELED_BY_PEER = 8
    TIMED_OUT = 9
    """The peer fell silent, or nobody answered in time."""
    LOST = 10
    """The link broke, or the peer hung up."""
    UNREACHABLE = 11
    """The peer did not take the call."""
    PROTOCOL_ERROR = 12
    """The peer sent something invalid or tampered with."""
    FAILED = 13
    """No item could be read or stored."""


@dataclass(frozen=True, eq=False)
class ShareDevice(Peer):
    """A device, as Quick Share knows it. Its name is empty if it hides that. It has no info."""

    device_type: DeviceType = DeviceType.UNKNOWN
    qr_matched: bool = False
    """Whether it has scanned this side's QR code."""


@dataclass(frozen=True)
class ShareItem:
    """One file or text of a transfer. A folder is the files in it."""

    index: int
    """Its place in the transfer on this side, from 0."""
    kind: ItemKind
    name: str
    """One safe, printable path component, or a text's printable title."""
    folder: str
    """A safe, printable relative path. It may be empty."""
    size: int
    mime_type: str
    """The sender's claim. It may be empty."""


@dataclass(frozen=True)
class ShareFile:
    """A file or folder to send, where its path alone will not do."""

    path: PathName
    name: str | None = None
    """What the receiver is to call it."""
    mime_type: str | None = None
    """By default it is guessed from the name."""


@dataclass(frozen=True)
class ShareText:
    """A text to send. A plain string would be taken for a path."""

    text: str
    kind: ItemKind | None = None
    """By default it is a link if it looks like one, and otherwise plain text."""
