"""Nearby Connections' BLE formats, written a second time. Nothing here uses nigh."""

import hashlib
import os
import struct

UUID = "fef3"
TO_SERVER = "00000100-0004-1000-8000-001a11000101"
TO_CLIENT = "00000100-0004-1000-8000-001a11000102"
UUID_LIST, SERVICE_DATA, NAME, FLAGS = 0x03, 0x16, 0x09, 0x01
UUID_ON_AIR = b"\xf3\xfe"
CLUSTER = 2
CONTROL = bytes(3)

_WORD = (1 << 64) - 1
_MULTIPLIERS = 0x87C37B91114253D5, 0x4CF5AD432745937F


def slot_uuid(number):
    return f"00000000-0000-3000-8000-{number:012x}"


def digest(data, length):
    return hashlib.sha256(data).digest()[:length]


def service_hash(service):
    return digest(service.encode(), 3)


def _rotated(value, bits):
    value &= _WORD
    return (value << bits | value >> 64 - bits) & _WORD


def _murmur3(data):
    """The low 64 bits of the x64 128-bit hash."""
    first, second = _MULTIPLIERS
    a = b = 0
    whole = len(data) // 16
    blocks = struct.iter_unpack("<QQ", data.ljust(16 * whole + 16, b"\0"))
    for number, (left, right) in enumerate(blocks):
        left = _rotated(left * first, 31) * second & _WORD
        right = _rotated(right * second, 33) * first & _WORD
        if number < whole:
            a = ((_rotated(a ^ left, 27) + b) * 5 + 0x52DCE729) & _WORD
            b = ((_rotated(b ^ right, 31) + a) * 5 + 0x38495AB5) & _WORD
        else:
            a, b = a ^ left ^ len(data), b ^ right ^ len(data)
    total = 0
    for value in (a + b) & _WORD, (a + 2 * b) & _WORD:
        for multiplier in 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53:
            value = (value ^ value >> 33) * multiplier & _WORD
        total += value ^ value >> 33
    return total & _WORD


def bloom_bits(entry):
    """An entry's bits, in a filter that is read as a little-endian number."""
    step, start = divmod(_murmur3(entry), 1 << 32)
    sums = ((start + number * step) % (1 << 32) for number in range(1, 6))
    return sum({1 << (each ^ 0xFFFFFFFF if each >> 31 else each) % 80 for each in sums})


def header(service, slots, psm=0):
    decoy = os.urandom(128)
    value = digest(decoy, 4)
    for slot in slots:
        value = digest(value + slot, 4)
    bits = bloom_bits(service.encode()) | bloom_bits(decoy)
    return bytes([0x40 | len(slots)]) + bits.to_bytes(10, "little") + value + psm.to_bytes(2)


def advertisement(service, endpoint, info, psm=0, token=None):
    hash3 = service_hash(service)
    inner = bytes([0x20 | CLUSTER]) + hash3 + endpoint.encode() + bytes([len(info)]) + info
    inner += bytes(8)
    extra = b"\x01" + psm.to_bytes(2) if psm else b""
    return b"\x48" + hash3 + len(inner).to_bytes(4) + inner + (token or os.urandom(2)) + extra


def fast_advertisement(endpoint, info, token=None, strategy=CLUSTER):
    inner = bytes([0x20 | strategy]) + endpoint.encode() + bytes([len(info)]) + info
    return b"\x4a" + bytes([len(inner)]) + inner + (token or os.urandom(2))


def goodbye(slot):
    return b"\x11\x01" + digest(slot, 4)


def introduction(service):
    return CONTROL + b"\x08\x01\x12\x07\x0a\x03" + service_hash(service) + b"\x10\x02"


def acknowledgement(service, size):
    varint = b""
    while size > 0x7F:
        varint, size = varint + bytes([size & 0x7F | 0x80]), size >> 7
    body = b"\x0a\x03" + service_hash(service) + b"\x10" + varint + bytes([size])
    return CONTROL + b"\x08\x03\x22" + bytes([len(body)]) + body


def structure(kind, value):
    return bytes([len(value) + 1, kind]) + value


def service_data(report):
    """What a scanner's report has under the Nearby UUID, if anything."""
    found = (value for kind, value in report.fields if kind == SERVICE_DATA)
    return next((value[2:] for value in found if value.startswith(UUID_ON_AIR)), None)
