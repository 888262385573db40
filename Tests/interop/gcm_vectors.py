"""Computes Tests/vectors/gcm.json with the mock peer. Run it to print that file."""

import json

from nearby import frames, ukey2
from nearby.extension import Extension
from nearby.gcm import KEY_LIFETIME, GcmDirection
from nearby.schema import altered, encode

SERVICE = "com.example.nigh"
SHORT_LIFETIME = 100

# The key's lifetime, and the size of each record's plaintext.
RUNS = {
    "one key": (KEY_LIFETIME, [1, 15, 16, 17, 32, 130, 300]),
    "records that land exactly on the limit": (SHORT_LIFETIME, [60, 40, 100, 1]),
    "a record one byte short of the limit": (SHORT_LIFETIME, [60, 39, 1, 1]),
    "an excess that does not count against the next key": (SHORT_LIFETIME, [99, 50, 99, 1, 1]),
    "a record of more than two lifetimes": (SHORT_LIFETIME, [210, 1, 1]),
}
LATE_COUNTERS = [2**32 - 1, 2**32, 0x0102030405060708]


def record(direction, size):
    plain = bytes((direction.counter + index) % 256 for index in range(size))
    before = {"counter": direction.counter, "key": direction.key.hex(), "plain": plain.hex()}
    return before | {"wire": direction.seal(plain).hex()}


def run(secrets, about, sender):
    lifetime, sizes = RUNS[about]
    direction = GcmDirection(secrets, sender, lifetime)
    records = [record(direction, size) for size in sizes]
    return {"about": about, "sender": sender, "key_lifetime": lifetime, "records": records}


def late_record(secrets, counter):
    direction = GcmDirection(secrets, "client")
    direction.counter = counter
    return record(direction, 20)


def compute():
    client, server = ukey2.Handshake(1, b"\1" * 32), ukey2.Handshake(2, b"\2" * 32)
    extension = Extension(SERVICE)
    request = encode(frames.request(endpoint_id=b"ABCD", nonce=1))
    offer = extension.offer(request)
    answer = extension.answer(offer, request)
    m3 = ukey2.wrap(ukey2.CLIENT_FINISHED, client.client_finished())
    m1 = ukey2.wrap(ukey2.CLIENT_INIT, altered(client.client_init(m3), offer=offer))
    m2 = ukey2.wrap(ukey2.SERVER_INIT, altered(server.server_init(), answer=answer))
    secrets = client.finish_as_client(m1, m2)
    return {
        "service_id": SERVICE,
        "request": request.hex(),
        "client_init": m1.hex(),
        "server_init": m2.hex(),
        "ecdh_x": client.exchange(server.public_key).hex(),
        "raw_token": secrets.raw_token.hex(),
        "next_secret": secrets.next_secret.hex(),
        "runs": [run(secrets, about, sender) for about in RUNS for sender in ("client", "server")],
        "late_records": [late_record(secrets, counter) for counter in LATE_COUNTERS],
    }


if __name__ == "__main__":
    print(json.dumps(compute(), indent=1))
