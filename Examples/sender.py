"""Sends a message and a file to the first receiver found: sender.py TEXT FILE"""

import sys

import nigh

if len(sys.argv) != 3:
    sys.exit("usage: sender.py TEXT FILE")
text, path = sys.argv[1:]

with nigh.ConnectionManager("com.example.nigh", nigh.Strategy.CLUSTER) as manager:
    manager.start_discovery()
    requested = False
    for event in manager.events():
        match event:
            case nigh.PeerFound(peer=peer) if not requested:
                requested = manager.request(peer, "sender")
            case nigh.Verify(code=code):
                print("code", code, flush=True)
                print("Does the receiver show the same code? [y/N]", file=sys.stderr)
                if sys.stdin.readline().strip().lower() in ("y", "yes"):
                    manager.accept(event)
                else:
                    manager.reject(event)
            case nigh.Connected(peer=peer):
                try:
                    manager.send_bytes(peer, text).wait()
                    manager.send_file(peer, path).wait()
                except nigh.NighError as error:
                    sys.exit(str(error))
                manager.disconnect(peer)
            case nigh.Disconnected(reason=nigh.Reason.CLOSED):
                break
            case nigh.Ended(message=reason):
                sys.exit(reason)
