"""Chats with everyone in a room, `nigh chat` included: chat.py ROOM NAME

It accepts every code, so anyone nearby can join. A real program has people compare them.
"""

import sys
import threading

import nigh

if len(sys.argv) != 3:
    sys.exit("usage: chat.py ROOM NAME")


def talk(session: nigh.Session) -> None:
    for line in sys.stdin.buffer:
        session.send(line.rstrip(b"\r\n"))
    session.leave()


with nigh.Session(sys.argv[1], sys.argv[2]) as session:
    session.start_advertising()
    session.start_browsing()
    threading.Thread(target=talk, args=[session], daemon=True).start()
    for event in session.events():
        match event:
            case nigh.NearbyPeerFound(peer=peer):
                session.invite(peer)
            case nigh.Invitation() | nigh.Verify():
                session.accept(event)
            case nigh.Offer():
                session.cancel(event)
            case nigh.PeerStateChanged(peer=peer, state=nigh.PeerState.CONNECTED):
                print(f"* {peer.name} joined", flush=True)
            case nigh.PeerStateChanged(peer=peer, state=nigh.PeerState.NOT_CONNECTED):
                print(f"* {peer.name} is out: {event.message}", flush=True)
            case nigh.Message(peer=peer, data=data):
                # A peer's text could hold escape sequences for the terminal.
                text = "".join(c if c.isprintable() else "?" for c in data.decode(errors="replace"))
                print(f"<{peer.name}> {text}", flush=True)
            case nigh.SessionLeft():
                break
