"""The command line."""

import argparse
import math
from collections.abc import Callable, Mapping
from typing import TypeVar

import nigh

T = TypeVar("T")

SEARCH_SECONDS = 30.0
DEFAULT_ROOM = "nigh-chat"


def spelling(member: nigh.Strategy | nigh.Medium | nigh.Cipher | nigh.Reason) -> str:
    """An enumeration's member as it is written in flags and in JSON."""
    return str(member.name).lower().replace("_", "-")


class Options(argparse.Namespace):
    verb: str
    service: str
    strategy: nigh.Strategy
    interfaces: list[str] | None
    mediums: list[nigh.Medium] | None
    adapter: str | None
    extensions: bool
    timeout: float | None
    json: bool
    name: str
    yes: bool
    port: int
    dir: str
    once: bool
    to: str | None
    address: tuple[str, int] | None
    texts: list[str]
    paths: list[str]
    room: str
    hidden: bool


def parse(arguments: list[str]) -> Options:
    parser, verbs = parsers()
    if not arguments or arguments[0] not in verbs:
        if parser.parse_args(arguments).version:
            try:
                print("nigh", nigh.version())
            except nigh.LibraryError as error:
                parser.exit(1, f"nigh: {error}\n")
            parser.exit()
        parser.error(f"choose one of {', '.join(verbs)}")

    # Only a verb's own parser can take paths between flags, and that mode mishandles "--".
    verb = verbs[arguments[0]]
    options = Options(verb=arguments[0], port=0)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    verb.parse_intermixed_args(arguments[1:end], options)
    if literal := arguments[end + 1 :]:
        if options.verb != "send":
            verb.error(f"unrecognized arguments: {' '.join(literal)}")
        options.paths = [*options.paths, *literal]
    if options.verb not in ("chat", "demo") and not options.service:
        verb.error("--service is required: give the service ID that the other side uses")
    if options.verb == "send":
        if not options.paths and not options.texts:
            verb.error("nothing to send: give a path, - for stdin, or --text")
        if options.paths.count("-") > 1:
            verb.error("stdin can be sent only once")
    return options


def parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="nigh",
        description="Find nearby devices, and exchange messages and files with them.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 rejected, 4 nobody found.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    verbs = parser.add_subparsers(metavar="VERB")

    def verb(name: str, summary: str) -> argparse.ArgumentParser:
        made = verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        made.add_argument("--json", action="store_true", help="print one JSON object a line")
        return made

    receive = verb("receive", "be visible, and save what is sent")
    _add_network(receive, "give up after this long without a connection")
    _add_identity(receive)
    receive.add_argument("--dir", default=".", help="where to save (default: here)")
    receive.add_argument("--once", action="store_true", help="end with the first connection")
    _add_port(receive)

    send = verb("send", "send files, folders, text or stdin")
    _add_network(send, f"how long to look (default: {SEARCH_SECONDS:g}) and to wait for a yes")
    _add_identity(send)
    _add_target(send, "the receiver's name or endpoint ID", "connect without discovery")
    send.add_argument(
        "--text", dest="texts", metavar="TEXT", action="append", default=[], help="a message"
    )
    send.add_argument("paths", nargs="*", metavar="PATH", help="a file, a folder, or - for stdin")

    _add_network(verb("scan", "list receivers as they come and go"), "stop after this long")

    chat = verb("chat", "talk and share files with the people nearby")
    chat.add_argument(
        "--room",
        default=DEFAULT_ROOM,
        type=str.strip,
        metavar="SERVICE-TYPE",
        help=f"up to 15 lower-case letters, digits and hyphens (default: {DEFAULT_ROOM})",
    )
    _add_identity(chat, "join everyone in the room and save their files unasked, which is insecure")
    _add_target(chat, "invite whoever has this name", "invite a peer without discovery")
    chat.add_argument("--hidden", action="store_true", help="start with visibility off")
    chat.add_argument("--dir", help="save files here unasked (default: ask, and save here)")
    chat.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help="how long to wait for a yes and, in a piped chat, for someone to join",
    )
    _add_port(chat)
    _add_mediums(chat)

    verb("demo", "watch two peers meet and exchange a file, on loopback")
    return parser, verbs.choices


def _add_network(verb: argparse.ArgumentParser, timeout_help: str) -> None:
    verb.add_argument("--service", metavar="ID", help="the service ID of both sides (required)")
    verb.add_argument("--timeout", type=_seconds, metavar="SECONDS", help=timeout_help)
    verb.add_argument(
        "--strategy",
        type=_choice({spelling(strategy): strategy for strategy in nigh.Strategy}),
        default=nigh.Strategy.CLUSTER,
        help="cluster (default), star or point-to-point; the same on both sides",
    )
    _add_mediums(verb)
    verb.add_argument(
        "--no-extensions",
        dest="extensions",
        action="store_false",
        help="speak Google's protocol alone, without the faster cipher",
    )


def _add_mediums(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--interface",
        dest="interfaces",
        action="append",
        metavar="NAME",
        help="use only this interface: wlan0, 'en*', '!docker*' (repeatable)",
    )
    verb.add_argument(
        "--medium",
        dest="mediums",
        action="append",
        type=_choice({spelling(medium): medium for medium in nigh.Medium}),
        metavar="MEDIUM",
        help="use only this medium: lan, ble, ble-gatt or classic (repeatable)",
    )
    verb.add_argument(
        "--adapter", metavar="hciN", help="use this Bluetooth adapter, by name or address"
    )


def _add_port(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--port",
        type=_port,
        metavar="N",
        help="listen on this port, and also take peers from beyond the local links",
    )


def _add_identity(
    verb: argparse.ArgumentParser,
    yes_help: str = "accept without comparing the code, which is insecure",
) -> None:
    verb.add_argument("--name", default="", help="what peers see (default: the host name)")
    verb.add_argument("--yes", action="store_true", help=yes_help)


def _add_target(verb: argparse.ArgumentParser, name_help: str, address_help: str) -> None:
    target = verb.add_mutually_exclusive_group()
    target.add_argument("--to", metavar="NAME", help=name_help)
    target.add_argument("--address", type=host_and_port, metavar="HOST:PORT", help=address_help)


def _choice(choices: Mapping[str, T]) -> Callable[[str], T]:
    def convert(text: str) -> T:
        try:
            return choices[text.strip().lower().replace("_", "-")]
        except KeyError:
            known = ", ".join(choices)
            raise argparse.ArgumentTypeError(f"{text!r} is not one of: {known}") from None

    return convert


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def _port(text: str) -> int:
    digits = text.strip()
    if digits.isdecimal() and len(digits) <= 5 and int(digits) <= 65535:
        return int(digits)
    raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    if host.startswith("[") and host.endswith("]"):
        host = host[1:-1]
    elif ":" in host:
        host = ""
    if not host or not _port(port):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not HOST:PORT, such as laptop:4000 or [2001:db8::7]:4000"
        )
    return host, _port(port)
