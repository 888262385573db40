"""Helpers shared by the pytest suites."""

from .inbox import Inbox
from .installation import Installation
from .network import Host, Network
from .paths import BINDINGS, BUILD, IN_RIG, LIBRARY, ROOT, SWIFT_PRODUCTS
from .process import Process, Processes, run
from .waiting import PATIENCE_S, wait_until

__all__ = [
    "BINDINGS",
    "BUILD",
    "IN_RIG",
    "LIBRARY",
    "PATIENCE_S",
    "ROOT",
    "SWIFT_PRODUCTS",
    "Host",
    "Inbox",
    "Installation",
    "Network",
    "Process",
    "Processes",
    "run",
    "wait_until",
]
