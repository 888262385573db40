"""What the controllers say of themselves, and the statuses with which they answer."""

from struct import pack

RSSI, ADVERTISING_SETS, BUFFERS = -50, 5, 8

UNKNOWN_COMMAND = 0x01
UNKNOWN_CONNECTION = 0x02
NO_PAGE_RESPONSE = 0x04
AUTHENTICATION_FAILED = 0x05
KEY_MISSING = 0x06
LINK_LOST = 0x08
ALREADY_CONNECTED = 0x0B
DISALLOWED = 0x0C
ENDED_LOCALLY = 0x16
ADVERTISING_TIMEOUT = 0x3C
MIC_FAILED = 0x3D


def bits(size, *numbers):
    return sum(1 << number for number in numbers).to_bytes(size, "little")


# 3 and 5 slots, encryption, EDR, inquiry with RSSI, LE, extended inquiry, LE beside BR/EDR,
# simple pairing, more pages
FEATURES = bits(8, 0, 1, 2, 25, 26, 30, 38, 39, 40, 48, 49, 51, 54, 63)
HOST_FEATURES = bits(8, 0, 1)  # simple pairing, LE
# encryption, feature exchange from either side, 2M PHY, extended advertising
LE_FEATURES = bits(8, 0, 3, 8, 12)
# The optional commands that hosts ask about, as octet * 8 + bit.
OPTIONAL = bits(
    64,
    14 * 8 + 5,
    14 * 8 + 6,
    14 * 8 + 7,
    15 * 8 + 1,
    20 * 8 + 4,
    *range(25 * 8, 25 * 8 + 3),
    25 * 8 + 4,
    *range(26 * 8 + 5, 27 * 8 + 3),
    27 * 8 + 5,
    *range(36 * 8 + 1, 37 * 8 + 2),
    *range(37 * 8 + 5, 38 * 8),
)

CONSTANTS = {
    0x0C14: bytes(248),  # Read Local Name
    0x0C23: bytes(3),  # Read Class of Device
    0x0C25: bytes(2),  # Read Voice Setting
    0x0C38: b"\x01",  # Read Number of Supported IAC
    0x0C39: b"\x01\x33\x8b\x9e",  # Read Current IAC LAP
    0x1001: pack("<BHBHH", 9, 0, 9, 0xFFFF, 0),  # Read Local Version
    0x1002: OPTIONAL,
    0x1003: FEATURES,
    0x1005: pack("<HBHH", 1021, 0, BUFFERS, 0),  # Read Buffer Size
    0x2002: pack("<HB", 251, BUFFERS),  # LE Read Buffer Size
    0x2003: LE_FEATURES,
    0x200F: b"\x20",  # LE Read Accept List Size
    0x201C: bits(8, *range(42)),  # LE Read Supported States: all of them
    0x203A: pack("<H", 251),  # LE Read Maximum Advertising Data Length
    0x203B: bytes([ADVERTISING_SETS]),
}
# Event masks and filters, timeouts, scan timing and modes have no effect on a perfect medium.
CONSTANTS |= dict.fromkeys((0x080F, 0x0C01, 0x0C05, 0x0C16, 0x0C18, 0x0C1C, 0x0C1E, 0x0C20), b"")
CONSTANTS |= dict.fromkeys((0x0C3A, 0x0C43, 0x0C45, 0x0C47, 0x0C56, 0x0C6D, 0x2001, 0x2031), b"")
