"""Helpers shared by the pytest suites."""

from .network import Host, Network
from .paths import BINDINGS, BUILD, LIBRARY, ROOT
from .process import Process, Processes, run
from .waiting import PATIENCE_S, wait_until

__all__ = [
    "BINDINGS",
    "BUILD",
    "LIBRARY",
    "PATIENCE_S",
    "ROOT",
    "Host",
    "Network",
    "Process",
    "Processes",
    "run",
    "wait_until",
]
