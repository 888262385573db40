"""The command line."""

import argparse
import enum

import nigh

from .sizes import parse_size
from .values import choice, file_name, host_and_port, is_utf8, not_blank, port_number, seconds

SEARCH_SECONDS = 30.0
DEFAULT_ROOM = "nigh-chat"
STDIN = "-"
_QUICK_SHARE_ONLY = ("device_type", "quota", "qr", "offer_first", "stdin_name")


def spelling(member: enum.Enum) -> str:
    """An enumeration's member as it is written in flags and in JSON."""
    return str(member.name).lower().replace("_", "-")


class Options(argparse.Namespace):
    verb: str
    service: str | None
    strategy: nigh.Strategy | None
    interfaces: list[str] | None
    mediums: list[nigh.Medium] | None
    adapter: str | None
    extensions: bool
    timeout: float | None
    json: bool
    name: str
    yes: bool
    remember: bool
    action: str
    peer: str | None
    port: int
    dir: str | None
    once: bool
    to: str | None
    address: tuple[str, int] | None
    texts: list[str]
    paths: list[str]
    room: str
    hidden: bool
    device_type: nigh.DeviceType | None
    quota: int | None
    qr: bool
    offer_first: bool
    stdin_name: str | None

    @property
    def quick_share(self) -> bool:
        return self.verb in ("receive", "send", "scan") and self.service is None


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
    options = Options(verb=arguments[0], port=0, name="", device_type=None)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    verb.parse_intermixed_args(arguments[1:end], options)
    if literal := arguments[end + 1 :]:
        if options.verb != "send":
            verb.error(f"unrecognized arguments: {' '.join(literal)}")
        options.paths = [*options.paths, *literal]
    if mistake := _mistake(options):
        verb.error(mistake)
    return options


def _mistake(options: Options) -> str | None:
    if options.quick_share:
        if options.strategy not in (None, nigh.Strategy.POINT_TO_POINT):
            return "Quick Share is always point-to-point: drop --strategy, or give --service"
    elif vars(options).get("service") == "":
        return "--service is empty: give the other side's service ID, or drop it for Quick Share"
    else:
        for name in _QUICK_SHARE_ONLY:
            if (value := vars(options).get(name)) is not None and value is not False:
                return f"--{name.replace('_', '-')} is for Quick Share: drop it, or drop --service"
    if options.verb == "peers" and (options.action == "forget") != (options.peer is not None):
        return "forget takes a name or an id, and list takes none"
    if vars(options).get("remember") and vars(options).get("extensions") is False:
        return "--remember needs the extensions: drop it, or drop --no-extensions"
    if options.verb != "send":
        return None
    if not options.paths and not options.texts:
        return "nothing to send: give a path, - for stdin, or --text"
    if options.paths.count(STDIN) > 1:
        return "stdin can be sent only once"
    if options.stdin_name is not None and STDIN not in options.paths:
        return "--stdin-name names what - sends, and there is no -"
    if options.qr and (options.address or options.to):
        return "--qr finds the receiver, so it does not go with --address or --to"
    for text in options.texts if options.quick_share else ():
        if not text or not is_utf8(text):
            return f"a --text is {'not UTF-8: send it as a file' if text else 'empty'}"
    return None


def parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="nigh",
        description="Find nearby devices, and exchange messages and files with them. "
        "receive, send and scan speak Android's Quick Share, unless --service is given.",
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
    _add_device_type(receive)
    receive.add_argument(
        "--dir", type=not_blank, help="where to save (default: your download folder)"
    )
    receive.add_argument("--once", action="store_true", help="end with the first accepted transfer")
    receive.add_argument(
        "--quota",
        type=parse_size,
        metavar="SIZE",
        help="decline what would bring the received files in that folder past this: 500M, 2GB",
    )
    _add_port(receive)

    send = verb("send", "send files, folders, text or stdin")
    _add_network(send, f"how long to look (default: {SEARCH_SECONDS:g}) and to wait for a yes")
    _add_identity(send)
    _add_device_type(send)
    _add_target(
        send,
        "the receiver's name or endpoint ID, or a nameless one's type",
        "connect without discovery",
    )
    send.add_argument("--qr", action="store_true", help="show a QR code, and send to who scans it")
    send.add_argument(
        "--offer-first",
        action="store_true",
        help="send names and sizes before the PIN is confirmed, so that a phone shows its PIN",
    )
    send.add_argument(
        "--stdin-name", type=file_name, metavar="NAME", help="the file name of - (default: stdin)"
    )
    send.add_argument(
        "--text", dest="texts", metavar="TEXT", action="append", default=[], help="a text or a link"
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
    chat.add_argument(
        "--dir", type=not_blank, help="save files here unasked (default: ask, and save here)"
    )
    chat.add_argument(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help="how long to wait for a yes and, in a piped chat, for someone to join",
    )
    _add_port(chat)
    _add_mediums(chat)

    peers = verb("peers", "list or forget the remembered peers")
    peers.add_argument("--service", metavar="ID", help="only those of this service ID")
    peers.add_argument(
        "action",
        nargs="?",
        type=str.lower,
        choices=("list", "forget"),
        default="list",
        help="what to do (default: list)",
    )
    peers.add_argument(
        "peer", nargs="?", type=not_blank, metavar="NAME", help="the name or id to forget"
    )

    doctor = verb("doctor", "find out why a device cannot be seen, and what to do about it")
    doctor.set_defaults(timeout=None)
    _add_mediums(doctor)
    _add_port(doctor, "check that this TCP port is free, and show how to open it")

    verb("demo", "watch two peers meet and exchange a file, on loopback")
    return parser, verbs.choices


def _add_network(verb: argparse.ArgumentParser, timeout_help: str) -> None:
    verb.add_argument(
        "--service",
        metavar="ID",
        help="speak Nearby Connections to this service ID, not Quick Share",
    )
    verb.add_argument("--timeout", type=seconds, metavar="SECONDS", help=timeout_help)
    verb.add_argument(
        "--strategy",
        type=choice({spelling(strategy): strategy for strategy in nigh.Strategy}),
        help="with --service: cluster (default), star or point-to-point, as on the other side",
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
        type=choice({spelling(medium): medium for medium in nigh.Medium}),
        metavar="MEDIUM",
        help="use only this medium: lan, ble, ble-gatt or classic (repeatable)",
    )
    verb.add_argument(
        "--adapter", metavar="hciN", help="use this Bluetooth adapter, by name or address"
    )


def _add_port(
    verb: argparse.ArgumentParser,
    port_help: str = "listen on this port, and also take peers from beyond the local links",
) -> None:
    verb.add_argument("--port", type=port_number, metavar="N", help=port_help)


def _add_identity(
    verb: argparse.ArgumentParser,
    yes_help: str = "accept without comparing the code, which is insecure",
) -> None:
    verb.add_argument("--name", default="", help="what peers see (default: the host name)")
    verb.add_argument("--yes", action="store_true", help=yes_help)
    verb.add_argument(
        "--remember", action="store_true", help="accept a nigh peer unasked, once its code matched"
    )


def _add_device_type(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--device-type",
        type=choice({spelling(each): each for each in nigh.DeviceType}),
        metavar="TYPE",
        help="the icon that others see: laptop (default), phone, tablet, foldable, car or xr",
    )


def _add_target(verb: argparse.ArgumentParser, name_help: str, address_help: str) -> None:
    target = verb.add_mutually_exclusive_group()
    target.add_argument("--to", type=not_blank, metavar="NAME", help=name_help)
    target.add_argument("--address", type=host_and_port, metavar="HOST:PORT", help=address_help)
