"""Usage: python3 -m controllers COUNT DIRECTORY

Gives the kernel COUNT adapters, and makes two sockets in DIRECTORY:

- `plugs` takes a datagram of two bytes: an adapter's number, then 0 to pull it out, 1 to plug it
  in, 2 to make it lose its links, 3 or 4 to make their data take air time or none, and 5 or 6 to
  make it tell of encryption late or in time.
- `hci` gives each program that connects a controller of its own, which the kernel does not see.
"""

import heapq
import itertools
import os
import select
import socket
import sys
import time

from .controller import Controller
from .medium import clock, controllers, later, timers

UNPLUG, PLUG, CUT, SLOW, INSTANT, LATE, PROMPT = range(7)
BEACON = 0.1  # seconds between advertising or inquiry events, whatever the host asked for
# These end the controllers' addresses. The kernel's adapters have the lower ones.
PRIVATE_NUMBERS = range(16, 255)


def beacon():
    later(BEACON, beacon)
    for controller in controllers:
        if controller.inquiry_end:
            controller.continue_inquiry()
        # bluetoothd would merge the reports of sets that spoke at the same moment.
        enabled = [number for number, found in controller.sets.items() if found.enabled]
        for turn, number in enumerate(enabled):
            later(turn * BEACON / len(enabled), controller.advertise, number)


def handle(index, action):
    present = next((each for each in controllers if each.index == index), None)
    if present and action == CUT:
        present.lose_links()
    elif present and action in (SLOW, INSTANT):
        present.takes_air_time = action == SLOW
    elif present and action in (LATE, PROMPT):
        present.tells_encryption_late = action == LATE
    elif present and action == UNPLUG:
        present.unplug()
    elif not present and action == PLUG:
        fd = os.open("/dev/vhci", os.O_RDWR | os.O_NONBLOCK)
        os.write(fd, b"\xff\0")  # asks the kernel for a new adapter
        Controller(index, fd)


def main(count, directory):
    plugs = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    plugs.bind(f"{directory}/plugs")
    hci = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    hci.bind(f"{directory}/hci")
    hci.listen()
    numbers = itertools.cycle(PRIVATE_NUMBERS)
    for index in range(count):
        handle(index, PLUG)
    beacon()
    while True:
        by_fd = {each.fd: each for each in controllers}
        stalled = [each.fd for each in controllers if each.backlog]
        timeout = max(0, timers[0][0] - time.monotonic())
        readable, writable, _ = select.select([*by_fd, plugs, hci], stalled, [], timeout)
        clock.tick()
        for fd in writable:
            by_fd[fd].flush()
        for source in readable:
            if source is plugs:
                handle(*plugs.recv(2))
            elif source is hci:
                host, _ = hci.accept()
                host.setblocking(False)
                host.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8192)
                Controller(next(numbers), host.detach())
            else:
                by_fd[source].receive()
        while timers[0][0] <= clock.now:
            _, _, function, arguments = heapq.heappop(timers)
            function(*arguments)
        for each in controllers:
            if each.completed:
                each.report_completed()


main(int(sys.argv[1]), sys.argv[2])
