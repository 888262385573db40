"""Sends files and folders by Quick Share to the device of that name: share_send.py NAME PATH..."""

import sys

import nigh

if len(sys.argv) < 3:
    sys.exit("usage: share_send.py NAME PATH...")
name, *paths = sys.argv[1:]

with nigh.QuickShare() as share:
    share.start_discovery()
    transfer = None
    for event in share.events():
        match event:
            case nigh.PeerFound(peer=device) if device.name == name and not transfer:
                try:
                    # A phone shows its PIN only together with the offer.
                    transfer = share.send(device, paths, offer_first=True)
                except nigh.NighError as error:
                    sys.exit(str(error))
            case nigh.ShareVerify(code=code, needs_answer=True):
                print("PIN", code, flush=True)
                print("Does the receiver show the same PIN? [y/N]", file=sys.stderr)
                if sys.stdin.readline().strip().lower() in ("y", "yes"):
                    share.confirm(event)
                else:
                    share.decline(event)
            case nigh.ShareItemResult(ok=False, message=message):
                print(message, file=sys.stderr)
            case nigh.ShareFinished():
                sys.exit(0 if event.ok else event.message)
