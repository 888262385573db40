"""Appears on a phone's Quick Share sheet, and saves one transfer: share_receive.py DIR"""

import sys

import nigh

if len(sys.argv) != 2:
    sys.exit("usage: share_receive.py DIR")

with nigh.QuickShare() as share:
    share.start_receiving()
    accepted = None
    for event in share.events():
        match event:
            case nigh.ShareVerify(code=code):
                print("PIN", code, flush=True)
            case nigh.ShareOffer() if accepted:
                share.decline(event)
            case nigh.ShareOffer(peer=device, items=items, code=code):
                for item in items:
                    print(f"offered: {item.name}, {item.size} bytes", flush=True)
                print(f"Accept from {device.name}, with PIN {code}? [y/N]", file=sys.stderr)
                if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                    share.decline(event)
                elif share.accept(event, sys.argv[1]):
                    accepted = event.transfer
            case nigh.ShareItemResult(text=str(text)):
                # A peer's text could hold escape sequences for the terminal.
                print("text:", "".join(c if c.isprintable() else "?" for c in text), flush=True)
            case nigh.ShareItemResult(ok=True, path=path):
                print("saved:", path, flush=True)
            case nigh.ShareFinished() if event.transfer == accepted:
                sys.exit(0 if event.ok else event.message)
