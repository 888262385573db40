"""nigh's protobuf codec agrees with Google's Python protobuf on seeded random messages."""

import json
import random
import re

import pytest
from google.protobuf.message import DecodeError
from nearby.schema import MESSAGES, Field, encode, pb, raw_field, varint

from support import ROOT, run

PROBE = ROOT / ".build" / "tests-plain" / "debug" / "CodecProbe"
SAMPLES = 60
RANGES = {
    Field.TYPE_BOOL: (0, 1),
    Field.TYPE_INT32: (-(2**31), 2**31 - 1),
    Field.TYPE_UINT32: (0, 2**32 - 1),
    Field.TYPE_INT64: (-(2**63), 2**63 - 1),
    Field.TYPE_UINT64: (0, 2**64 - 1),
}
# Either side of where a length takes another byte, and of where nigh stops copying.
LENGTHS = [0, 1, 2, 5, 33, 125, 126, 127, 128, 255, 256, 300]
GROUP_START, GROUP_END = 3, 4

each_type = pytest.mark.parametrize("name", MESSAGES)


def random_value(rng, field):
    if field.message_type:
        return random_message(rng, field.message_type.name)
    if field.enum_type:
        return rng.choice(field.enum_type.values).number
    if field.type == Field.TYPE_BYTES:
        return rng.randbytes(16_383 if rng.random() < 0.002 else rng.choice(LENGTHS))
    low, high = RANGES[field.type]
    return rng.choice([low, high, 0, max(low, -1), rng.randint(low, high) >> rng.randrange(64)])


def random_message(rng, name):
    message_class = getattr(pb, name)
    values = {
        field.name: [random_value(rng, field) for _ in range(rng.randrange(4))]
        if field.is_repeated
        else random_value(rng, field)
        for field in message_class.DESCRIPTOR.fields
        if rng.random() < 0.7
    }
    return message_class(**values)


def foreign_field(rng, number):
    """A well-formed field of any wire type, with no regard for the schema."""
    wire_type = rng.choice([0, 1, 2, GROUP_START, 5])
    if wire_type == 0:
        return raw_field(number, rng.getrandbits(rng.choice([3, 7, 32, 33, 64])))
    if wire_type == 2:
        return raw_field(number, raw_field(999, rng.randbytes(rng.randrange(9))))
    tag = varint(number << 3 | wire_type)
    if wire_type == GROUP_START:
        return tag + foreign_field(rng, 1) + varint(number << 3 | GROUP_END)
    return tag + rng.randbytes(8 if wire_type == 1 else 4)


def unruly_encoding(rng, descriptor):
    """Fields in any order and number, packed or not, mistyped and unknown, at every depth."""
    parts = []
    for _ in range(rng.randrange(2 * len(descriptor.fields) + 2)):
        field = rng.choice(descriptor.fields)
        roll = rng.random()
        if roll < 0.15:
            parts.append(foreign_field(rng, rng.choice([14, 99, 28265, 2**29 - 1])))
        elif roll < 0.35:
            parts.append(foreign_field(rng, field.number))
        elif field.message_type:
            parts.append(raw_field(field.number, unruly_encoding(rng, field.message_type)))
        elif field.is_repeated and roll < 0.7:
            packed = b"".join(varint(rng.randrange(16)) for _ in range(rng.randrange(5)))
            parts.append(raw_field(field.number, packed))
        else:
            parts.append(raw_field(field.number, random_value(rng, field)))
    return b"".join(parts)


def plain(name):
    """Makes snake_case and camelCase names equal."""
    return name.replace("_", "").lower()


def describe(message):
    """Google's reading of a message, in the form that the probe prints."""

    def value_of(field, value):
        if field.message_type:
            return describe(value)
        if field.enum_type:
            return plain(field.enum_type.values_by_number[value].name.partition("_")[2])
        return value.hex() if isinstance(value, bytes) else value

    described = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            value = [value_of(field, each) for each in value]
        else:
            value = value_of(field, value) if message.HasField(field.name) else None
        described[plain(field.name)] = value
    return described


def google_reads(name, data):
    try:
        message = getattr(pb, name).FromString(data)
    except DecodeError:
        return None
    message.DiscardUnknownFields()
    return [describe(message), encode(message).hex()]


def nigh_reads(name, inputs):
    assert PROBE.exists(), "build the probe first: make build/swift-tests-plain"
    output = run(PROBE, input="".join(f"{name} {data.hex()}\n" for data in inputs))
    return [json.loads(plain(line)) for line in output.splitlines()]


def compare(name, inputs):
    """Returns how many of the inputs both codecs refuse."""
    readings = nigh_reads(name, inputs)
    for data, reading in zip(inputs, readings, strict=True):
        assert reading == google_reads(name, data), f"{name} {data.hex()}"
    return readings.count(None)


def test_every_message_of_the_codec_is_compared():
    sources = "".join(path.read_text() for path in ROOT.glob("Sources/NighWire/**/*.swift"))
    assert set(re.findall(r"struct (\w+): ProtobufMessage", sources)) == set(MESSAGES)


@each_type
def test_reads_googles_encoding_and_writes_the_same_bytes(name):
    rng = random.Random(f"canonical {name}")
    assert compare(name, [encode(random_message(rng, name)) for _ in range(SAMPLES)]) == 0


@pytest.mark.parametrize("name", [name for name in MESSAGES if name != "Ukey2Message"])
def test_agrees_on_unknown_mistyped_repeated_and_merged_fields(name):
    rng = random.Random(f"unruly {name}")
    descriptor = getattr(pb, name).DESCRIPTOR
    assert compare(name, [unruly_encoding(rng, descriptor) for _ in range(SAMPLES)]) < SAMPLES / 2


def test_the_handshake_envelope_skips_unknown_fields_but_may_not_repeat_one():
    rng = random.Random("envelope")
    whole = raw_field(1, 2) + raw_field(2, b"data")
    assert compare("Ukey2Message", [foreign_field(rng, 99) + whole for _ in range(SAMPLES)]) == 0
    repeats = [whole + raw_field(1, 2), whole + raw_field(2, b"more")]
    assert nigh_reads("Ukey2Message", repeats) == [None, None]


@each_type
def test_agrees_on_every_truncation(name):
    rng = random.Random(f"truncated {name}")
    candidates = (encode(random_message(rng, name)) for _ in range(SAMPLES))
    data = max((each for each in candidates if len(each) < 250), key=len)
    data += b"".join(foreign_field(rng, 99) for _ in range(5))
    assert compare(name, [data[:length] for length in range(len(data))]) > 0


def test_agrees_on_broken_tags_lengths_and_groups():
    broken = [
        "0000",  # field number 0
        "0e00",  # wire type 6
        "0f00",  # wire type 7
        "0c",  # the end of a group that never began
        "0b14",  # a group that ends under another number
        "0b" * 5000,
        "08ffffffffffffffffffff01",  # a varint of eleven bytes
        "12ffffffff0f00",  # a length of 4 GiB
        "12ffffffffffffffffff0100",  # a length of -1
        "f8ffffff7f00",  # a tag past 32 bits
    ]
    assert compare("PayloadChunk", [bytes.fromhex(each) for each in broken]) == len(broken)
