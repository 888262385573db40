"""A device that accepts everyone: settings in its argument, calls on stdin, events on stdout.

All three are JSON. Each call is answered by a "Done" or a "Raised" line.
"""

import dataclasses
import json
import sys
import threading
import time

import nigh

settings = json.loads(sys.argv[1])
invites = settings.pop("invites")
name = settings.pop("name")
manager = nigh.ConnectionManager(**settings)
found = {}
printing = threading.Lock()


def plain(value):
    return value.hex() if isinstance(value, bytes) else getattr(value, "name", value)


def emit(event, **fields):
    with printing:
        print(json.dumps({"event": event, "time": time.monotonic(), **fields}), flush=True)


def follow_events():
    for event in manager.events():
        fields = dict(vars(event))
        if peer := fields.pop("peer", None):
            fields |= dataclasses.asdict(peer)
            found[peer.endpoint] = peer
        emit(type(event).__name__, **{key: plain(value) for key, value in fields.items()})
        if isinstance(event, nigh.Question):
            manager.accept(event)
        elif isinstance(event, nigh.PeerFound) and invites:
            manager.request(event.peer, name)


calls = {
    "advertise": lambda info=name: manager.start_advertising(info),
    "stop_advertising": manager.stop_advertising,
    "discover": manager.start_discovery,
    "stop_discovery": manager.stop_discovery,
    "request": lambda endpoint: manager.request(found[endpoint], name),
    "request_address": lambda address: manager.request_address(address, name),
    "send": lambda text: manager.send_bytes(manager.connected_peers(), text),
    "send_file": lambda path: manager.send_file(manager.connected_peers(), path),
    "receive": manager.receive_into_directory,
}

with manager:
    threading.Thread(target=follow_events, daemon=True).start()
    for line in sys.stdin:
        call, *arguments = json.loads(line)
        began = time.monotonic()
        try:
            calls[call](*arguments)
        except nigh.NighError as error:
            emit("Raised", error=type(error).__name__, message=str(error))
        else:
            emit("Done", time=began)
