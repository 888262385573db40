"""The peers that a state directory remembers."""

from typing import Any

from . import _abi, _arguments
from ._arguments import PathName
from ._errors import UnknownIDError
from ._model import RememberedPeer
from ._native import _call, copy_remembered


def remembered_peers(state_directory: PathName) -> list[RememberedPeer]:
    """The peers of all services, oldest first. A damaged list raises, and is left as it is."""
    peers: list[RememberedPeer] = []

    def visit(borrowed: Any, _user: object) -> None:
        peers.append(copy_remembered(borrowed[0]))

    path = _arguments.path(state_directory)
    _call("nigh_remembered_list", path, _abi.nigh_remembered_fn(visit), None)
    return peers


def forget(state_directory: PathName, peer: RememberedPeer | str) -> bool:
    """Forgets a peer, or the one with that id, in every process. False if it was not there."""
    chosen = peer.id if isinstance(peer, RememberedPeer) else peer
    try:
        path = _arguments.path(state_directory)
        _call("nigh_remembered_forget", path, _arguments.string(chosen, "an id"))
    except UnknownIDError:
        return False
    return True
