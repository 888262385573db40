"""One exception for each status, under one root."""

from ._model import Status


class NighError(Exception):
    """The root of nigh's exceptions. Its text gives the cause and what to do next."""

    status: Status | None = None


class LibraryError(NighError):
    """libnigh.so.0 cannot be loaded."""


class InvalidArgumentError(NighError, ValueError):
    """A value is malformed or out of range."""

    status = Status.INVALID_ARGUMENT


class InvalidStateError(NighError):
    """The call is out of order."""

    status = Status.INVALID_STATE


class ClosedError(InvalidStateError):
    """The object was closed, before the call or while it waited."""


class UnknownIDError(NighError):
    """The peer, question or payload is gone."""

    status = Status.UNKNOWN_ID


class QueueFullError(NighError):
    """The send queue had no room in time. A `Ready` event follows when it has."""

    status = Status.FULL


class TooLargeError(NighError, ValueError):
    """A value is past its size limit."""

    status = Status.TOO_LARGE


class NotConnectedError(NighError):
    """The peer is not, or no longer, connected."""

    status = Status.NOT_CONNECTED


class StrategyError(NighError):
    """The strategy allows no further connection."""

    status = Status.STRATEGY


class UnavailableError(NighError):
    """A medium cannot be used."""

    status = Status.UNAVAILABLE


class AddressInUseError(NighError):
    """Another program holds the port."""

    status = Status.ADDRESS_IN_USE


class FileError(NighError):
    """A local file or descriptor failed."""

    status = Status.IO


class NoSpaceError(FileError):
    """The disk is too full."""

    status = Status.NO_SPACE


class CanceledError(NighError):
    """One side canceled or refused the payload."""

    status = Status.CANCELED


class PeerFailedError(NighError):
    """The peer could not read or store the payload."""

    status = Status.PEER_FAILED


class ProtocolError(NighError):
    """The peer broke the protocol."""

    status = Status.PROTOCOL


class TimedOutError(NighError, TimeoutError):
    """A deadline passed."""

    status = Status.TIMED_OUT


class ForkedError(NighError):
    """The object belongs to the parent of this forked process."""

    status = Status.FORKED


class ExhaustedError(NighError):
    """Descriptors, threads or connection slots ran out."""

    status = Status.EXHAUSTED


class UnsupportedError(NighError):
    """This version of nigh or of BlueZ, or this adapter, rules it out."""

    status = Status.UNSUPPORTED


class PermissionDeniedError(NighError):
    """A privilege is missing, or the system's policy forbids it."""

    status = Status.PERMISSION_DENIED


_BY_STATUS = {
    kind.status: kind
    for kind in (
        InvalidArgumentError,
        InvalidStateError,
        UnknownIDError,
        QueueFullError,
        TooLargeError,
        NotConnectedError,
        StrategyError,
        UnavailableError,
        AddressInUseError,
        FileError,
        NoSpaceError,
        CanceledError,
        PeerFailedError,
        ProtocolError,
        TimedOutError,
        ForkedError,
        ExhaustedError,
        UnsupportedError,
        PermissionDeniedError,
    )
}


def error_for(status: Status, message: str) -> NighError:
    """The exception that stands for a failing status."""
    error = _BY_STATUS.get(status, NighError)(message)
    error.status = status
    return error
