"""How the command ends."""

import enum


class Exit(enum.IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    REJECTED = 3
    NOBODY = 4


class Failure(Exception):
    """Ends the command with a message."""

    def __init__(self, message: str, status: Exit = Exit.FAILED) -> None:
        super().__init__(message)
        self.status = status
