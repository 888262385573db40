"""Why a trial has no result."""


class FailedError(Exception):
    """The work was not done, or not done right."""


class UnavailableError(Exception):
    """This machine cannot run the trial."""
