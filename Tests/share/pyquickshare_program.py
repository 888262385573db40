"""pyquickshare as a program that prints JSON: `receive`, `send-file PATH` or `send-text TEXT`.

Its handshake, ciphers, frames and mDNS are left as they are. What is replaced says why.
"""

import asyncio
import json
import socket
import sys

import pyquickshare
from pyquickshare import common, send
from pyquickshare.protos import wire_format_pb2 as wire
from pyquickshare.receive import to_pin


def say(event, **fields):
    print(json.dumps({"event": event, **fields}), flush=True)


async def receive():
    async for request in pyquickshare.receive(endpoint_id=b"PYQS"):
        say("verify", code=request.pin)
        for result in await request.accept():
            say("received", **result._asdict())
        say("done")


def mend_sender():
    # It takes the spare bit for the visibility, and so refuses every visible receiver.
    send._parse_n = lambda _: send.DeviceMetadata(True, common.Type.unknown, None, {})
    # It reads several chunks at once through one file position, which scrambles them.
    send.with_semaphore = lambda _: common.with_semaphore(asyncio.Semaphore(1))
    # It wants a physical interface and a name server, and uses neither's answer.
    send.pick_mac_deterministically = lambda _: bytes(6)
    socket.gethostbyaddr = lambda address: (address, [], [address])

    async def run_here(_, function, *arguments):
        return function(*arguments)

    # It writes a file's last chunk from another thread, which races with its own loop.
    asyncio.get_running_loop().run_in_executor = lambda *call: asyncio.ensure_future(
        run_here(*call)
    )

    async def exchange_keys(*streams, exchange=send.do_client_key_exchange):
        keychain = await exchange(*streams)
        say("verify", code=to_pin(keychain.auth_string))
        return keychain

    # Its sender shows no PIN.
    send.do_client_key_exchange = exchange_keys


def offer_text_in_place_of_the_file(text):
    """Its sender has only files, so this sends a text with its messages and its channel."""

    def make_send(*channel):
        plain = common.make_send(*channel)

        async def rewriting(data):
            frame = wire.Frame.FromString(data)
            if frame.v1.type == wire.V1Frame.INTRODUCTION:
                offer = frame.v1.introduction
                payload_id = offer.file_metadata.pop().payload_id
                offer.text_metadata.add(
                    text_title=text, type="TEXT", payload_id=payload_id, size=len(text.encode())
                )
                data = frame.SerializeToString()
            await plain(data)

        return rewriting

    async def send_text(*, writer, keychain, sequence_number, id, file):
        await common.make_send(writer, keychain, sequence_number)(text.encode(), id=id)

    send.make_send, send._send_file = make_send, send_text


async def send_to_first_receiver(path):
    mend_sender()
    device = await anext(await pyquickshare.discover_services())
    say("found", info=common.from_url64(device.service_info.properties[b"n"].decode()).hex())
    await pyquickshare.send_to(device, file=path)
    say("done")


match sys.argv[1:]:
    case ["receive"]:
        asyncio.run(receive())
    case ["send-file", path]:
        asyncio.run(send_to_first_receiver(path))
    case ["send-text", text]:
        offer_text_in_place_of_the_file(text)
        asyncio.run(send_to_first_receiver(__file__))
    case _:
        sys.exit(__doc__)
