"""Host names, as the numeric addresses that the library takes."""

import signal
import socket

from .exits import Failure


def resolve(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a host name"
        raise Failure(f"cannot find the address of {host}: {cause}") from None
    addresses = []
    for *_, address in found:
        numeric, _ = socket.getnameinfo(address, socket.NI_NUMERICHOST | socket.NI_NUMERICSERV)
        addresses.append(f"[{numeric}]:{port}" if ":" in numeric else f"{numeric}:{port}")
    return list(dict.fromkeys(addresses))


def resolve_at_start(host: str, port: int) -> list[str]:
    """No Python handler could run during the lookup, and there is nothing to tidy yet."""
    handlers = {
        each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return resolve(host, port)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
