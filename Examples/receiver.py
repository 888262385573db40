"""Takes one connection, prints its messages and saves its files: receiver.py DIR"""

import sys

import nigh

if len(sys.argv) != 2:
    sys.exit("usage: receiver.py DIR")
directory = sys.argv[1]

with nigh.ConnectionManager("com.example.nigh", nigh.Strategy.CLUSTER) as manager:
    manager.start_advertising("receiver")
    for event in manager.events():
        match event:
            case nigh.Request():
                manager.accept(event)
            case nigh.Verify(code=code):
                print("code", code, flush=True)
                print("Does the sender show the same code? [y/N]", file=sys.stderr)
                if sys.stdin.readline().strip().lower() in ("y", "yes"):
                    manager.accept(event)
                else:
                    manager.reject(event)
            case nigh.Message(data=data):
                # A peer's text could hold escape sequences for the terminal.
                text = data.decode(errors="replace")
                print("message:", "".join(c if c.isprintable() else "?" for c in text), flush=True)
            case nigh.Offer():
                manager.receive_into_directory(event, directory)
            case nigh.Received(ok=True, path=path):
                print("saved:", path, flush=True)
            case nigh.Disconnected(reason=nigh.Reason.LEFT):
                break
            case nigh.Received(message=reason) | nigh.Ended(message=reason):
                sys.exit(reason)
