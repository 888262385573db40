"""echo_host.py SERVICE PORT [DIRECTORY]: accepts everyone, and sends each message back.

It saves offers in the directory or, without one, leaves them unanswered.
"""

import contextlib
import logging
import sys

import nigh


def serve(service, port, directory=None):
    logging.disable()
    with nigh.ConnectionManager(service, port=int(port), interfaces="lo") as manager:
        manager.start_advertising()
        print("listening", flush=True)
        for event in manager.events():
            match event:
                case nigh.Question():
                    manager.accept(event)
                case nigh.Message():
                    with contextlib.suppress(nigh.QueueFullError):
                        manager.send_bytes(event.peer, event.data, timeout=0)
                case nigh.Offer() if directory:
                    manager.receive_into_directory(event, directory)


if __name__ == "__main__":
    serve(*sys.argv[1:])
