"""The protocol's messages, as classes of Google's protobuf library."""

from types import SimpleNamespace

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# These are proto2 enums: a value that is not listed reads as an absent field.
ENUMS = {
    "Version": range(2),
    "FrameType": range(13),
    "Medium": range(14),
    "Response": range(3),
    "OsType": [*range(5), 100],
    "UpgradeEvent": range(8),
    "PacketType": range(4),
    "PayloadType": range(4),
    "ControlEvent": range(4),
    "Ukey2Type": range(5),
    "Cipher": [0, 100, 200],
    "AlertType": [1, 2, 3, 4, 100, 101, 102, 103, 104, 200],
    "KeyType": [1, 2, 3],
    "SignatureScheme": [1, 2, 3],
    "EncryptionScheme": [1, 2],
    "MetadataType": range(16),
}

# Each field is "number name type", with * for repeated. Strings are bytes, which is the same on
# the wire and can hold what is not UTF-8.
MESSAGES = {
    "OfflineFrame": "1 version Version, 2 v1 V1Frame",
    "V1Frame": """1 type FrameType, 2 connection_request ConnectionRequest,
        3 connection_response ConnectionResponse, 4 payload_transfer PayloadTransfer,
        5 upgrade Upgrade, 6 keep_alive KeepAlive, 7 disconnection Disconnection""",
    "ConnectionRequest": """1 endpoint_id bytes, 2 endpoint_name bytes, 4 nonce int32,
        5 mediums Medium*, 6 endpoint_info bytes, 8 keep_alive_interval int32,
        9 keep_alive_timeout int32, 13 presence_device bytes""",
    "ConnectionResponse": """1 status int32, 3 response Response, 4 os_info OsInfo,
        5 multiplex_socket_bitmask int32, 7 safe_to_disconnect_version int32""",
    "OsInfo": "1 type OsType",
    "Upgrade": "1 event UpgradeEvent, 2 path bytes",
    "KeepAlive": "1 ack bool, 2 seq_num uint32",
    "Disconnection": "1 request_safe bool, 2 ack_safe bool",
    "PayloadTransfer": """1 packet_type PacketType, 2 header PayloadHeader, 3 chunk PayloadChunk,
        4 control Control""",
    "PayloadHeader": """1 id int64, 2 type PayloadType, 3 total_size int64, 5 file_name bytes,
        6 parent_folder bytes, 7 modified_ms int64""",
    "PayloadChunk": "1 flags int32, 2 offset int64, 3 body bytes, 4 index int32",
    "Control": "1 event ControlEvent, 2 offset int64",
    "Ukey2Message": "1 type Ukey2Type, 2 data bytes",
    "ClientInit": """1 version int32, 2 random bytes, 3 commitments Commitment*,
        4 next_protocol bytes""",
    "Commitment": "1 cipher Cipher, 2 digest bytes",
    "ServerInit": "1 version int32, 2 random bytes, 3 cipher Cipher, 4 public_key bytes",
    "ClientFinished": "1 public_key bytes",
    "Alert": "1 type AlertType, 2 text bytes",
    "PublicKey": "1 type KeyType, 2 point Point",
    "Point": "1 x bytes, 2 y bytes",
    "SecureMessage": "1 header_and_body bytes, 2 signature bytes",
    "HeaderAndBody": "1 header Header, 2 body bytes",
    "Header": """1 signature_scheme SignatureScheme, 2 encryption_scheme EncryptionScheme,
        5 iv bytes, 6 metadata bytes""",
    "Metadata": "1 type MetadataType, 2 version int32",
    "DeviceMessage": "1 message bytes, 2 sequence int32",
}

Field = descriptor_pb2.FieldDescriptorProto


def _describe_field(text):
    number, name, kind = text.split()
    label = Field.LABEL_REPEATED if kind.endswith("*") else Field.LABEL_OPTIONAL
    field = Field(name=name, number=int(number), label=label)
    kind = kind.rstrip("*")
    if kind.islower():
        field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type = Field.TYPE_ENUM if kind in ENUMS else Field.TYPE_MESSAGE
        field.type_name = f".{kind}"
    return field


def _build_classes():
    file = descriptor_pb2.FileDescriptorProto(name="nearby", syntax="proto2")
    for name, numbers in ENUMS.items():
        values = [{"name": f"{name}{number}", "number": number} for number in numbers]
        file.enum_type.add(name=name, value=values)
    for name, fields in MESSAGES.items():
        file.message_type.add(name=name, field=map(_describe_field, fields.split(",")))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in MESSAGES
    }


pb = SimpleNamespace(**_build_classes())


def varint(value):
    value &= 2**64 - 1
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def raw_field(number, value):
    """Encodes an integer or bytes field that the schema need not allow."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def encode(message):
    """The bytes of a message. Bytes pass through, so a test can give either."""
    return message if isinstance(message, bytes) else message.SerializeToString()


def altered(message, **fields):
    """A copy with some fields replaced. None removes a field."""
    copy = type(message)()
    copy.CopyFrom(message)
    for name in fields:
        copy.ClearField(name)
    copy.MergeFrom(type(message)(**fields))
    return copy


def extended(message, *raw_fields):
    """A copy with raw fields added, which protobuf keeps even if it does not know them."""
    return type(message).FromString(encode(message) + b"".join(raw_fields))
