"""Moving a `Peer` to a new link, in the order and with the checks of Google's engine."""

import hmac
import ipaddress

from . import frames
from .gcm import SALT
from .schema import encode, pb
from .ukey2 import derive
from .validator import demand, parse_frame


def lan_path(address, port):
    packed = ipaddress.ip_address(address).packed
    socket = {
        "ip_address": packed,
        "port": port,
        "candidates": [{"ip_address": packed, "port": port}],
    }
    return encode(
        pb.UpgradePath(medium=frames.WIFI_LAN, lan=socket, supports_introduction_ack=True)
    )


def await_step(peer, event):
    step = peer.await_frame(frames.UPGRADE).upgrade
    demand(step.event == event, f"upgrade event {event} must come next, not {step.event}")
    return step


def await_offer(peer):
    """The offer as sent, and the addresses and ports in it."""
    raw = await_step(peer, frames.PATH_AVAILABLE).path
    path = pb.UpgradePath.FromString(raw)
    demand(path.medium == frames.WIFI_LAN, "only the LAN was asked for")
    demand(path.supports_introduction_ack, "a host must acknowledge")
    places = [(ipaddress.ip_address(each.ip_address), each.port) for each in path.lan.candidates]
    for address, port in places:
        is_valid = 0 < port < 65536 and not address.is_loopback and not address.is_link_local
        demand(is_valid, f"{address} would void the offer")
    single = ipaddress.IPv4Address(path.lan.ip_address), path.lan.port
    demand(single in places, "older peers need one of the candidates")
    return raw, [(str(address), port) for address, port in places]


def proof(peer, sender, path):
    """None, unless both sides speak the extension."""
    if not peer.agreed:
        return None
    key = derive(peer.secrets.next_secret, SALT, f"upgrade {sender}".encode())
    return hmac.digest(key, path, "sha256")


def _introduction(peer, path):
    caller = {"endpoint_id": peer.request.endpoint_id, "supports_disabling_encryption": False}
    tag = proof(peer, "client", path)
    return frames.upgrade(frames.INTRODUCTION, introduction=caller, proof=tag)


def _acknowledgement(peer, path):
    return frames.upgrade(frames.INTRODUCTION_ACK, proof=proof(peer, "server", path))


def introduce(peer, new, path):
    """The joiner's part on the new link."""
    new.send(_introduction(peer, path))
    demand(new.receive() == encode(_acknowledgement(peer, path)), "the host must acknowledge")


def acknowledge(peer, new, path):
    """The host's part on the new link."""
    demand(new.receive() == encode(_introduction(peer, path)), "the joiner must introduce itself")
    new.send(_acknowledgement(peer, path))


def switch(peer, new, *stragglers):
    """`stragglers` follow the last write on the old link, as a racing writer's frames can."""
    old = peer.link
    peer.send(frames.upgrade(frames.LAST_WRITE), *stragglers)
    await_step(peer, frames.LAST_WRITE)
    peer.send(frames.upgrade(frames.SAFE_TO_CLOSE))
    while (frame := peer.receive()) != frames.upgrade(frames.SAFE_TO_CLOSE).v1:
        demand(frame.keep_alive.ack, "after the last write, nothing may need an answer")
    old.send(frames.disconnection())
    last = parse_frame(old.receive())
    demand(last == frames.disconnection().v1, "the old link must end with a farewell in clear")
    old.close()
    peer.link = new
