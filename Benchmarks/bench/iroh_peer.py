"""The iroh contender: one file over one QUIC stream. It has the C peers' arguments and events."""

import asyncio
import ctypes
import json
import os
import sys
from pathlib import Path
from typing import Any

import iroh
from iroh import iroh_ffi

_ALPN = b"bench"
_CHUNK_SIZE = 1 << 20
# A fixed key tells the sender the receiver's identity, with no discovery service.
_RECEIVER_KEY = bytes(range(32))


def _copy_at_once(builder: Any, value: bytes) -> None:
    with builder._reserve(len(value)):
        start = ctypes.cast(builder.rbuf.data, ctypes.c_void_p).value
        ctypes.memmove(start + builder.rbuf.len, value, len(value))


def _announce(event: str, **fields: str) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


async def _bind(address: str, key: bytes | None = None) -> iroh.Endpoint:
    """The minimal preset has no discovery service."""
    options = iroh.EndpointOptions(
        preset=iroh.preset_minimal(),
        relay_mode=iroh.RelayMode.disabled(),
        bind_addr=address,
        secret_key=key,
        alpns=[_ALPN],
    )
    endpoint: iroh.Endpoint = await iroh.Endpoint.bind(options)
    return endpoint


async def _leave(endpoint: iroh.Endpoint) -> None:
    _announce("finished")
    await asyncio.to_thread(sys.stdin.read)
    await endpoint.close()


async def _send(address: str, path: Path) -> None:
    endpoint = await _bind("0.0.0.0:0")
    receiver = iroh.SecretKey.from_bytes(_RECEIVER_KEY).public()
    connection = await endpoint.connect(iroh.EndpointAddr(receiver, None, [address]), _ALPN)
    stream = await connection.open_uni()
    _announce("connected", cipher="quic")
    _announce("prepared")
    await asyncio.to_thread(sys.stdin.readline)
    with path.open("rb", buffering=0) as file:
        await stream.write_all(path.stat().st_size.to_bytes(8, "little"))
        while chunk := file.read(_CHUNK_SIZE):
            await stream.write_all(chunk)
    await stream.finish()
    await _leave(endpoint)


async def _receive(address: str, inbox: Path) -> None:
    endpoint = await _bind(address, _RECEIVER_KEY)
    _announce("listening")
    if (incoming := await endpoint.accept_next()) is None:
        sys.exit("the endpoint closed before anyone called")
    connection = await (await incoming.accept()).connect()
    _announce("connected", cipher="quic")
    _announce("prepared")
    stream = await connection.accept_uni()
    left = int.from_bytes(await stream.read_exact(8), "little")
    with (inbox / "part").open("xb") as file:
        while left:
            left -= file.write(await stream.read_exact(min(left, _CHUNK_SIZE)))
        file.flush()
        os.fsync(file.fileno())
    (inbox / "part").rename(inbox / "0")
    directory = os.open(inbox, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)
    _announce("received")
    await _leave(endpoint)


def main() -> None:
    role, address, source, inbox, _count = sys.argv[1:]
    # The package copies what it sends byte by byte in Python, which would measure only that loop.
    setattr(iroh_ffi._UniffiRustBufferBuilder, "write", _copy_at_once)  # noqa: B010
    sends = role == "send-files"
    asyncio.run(_send(address, Path(source, "0")) if sends else _receive(address, Path(inbox)))


if __name__ == "__main__":
    main()
