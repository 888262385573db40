"""The library's log, which alone tells some of what the engine decided."""

import logging

_LOG = logging.getLogger("nigh")


class Journal:
    """While entered, it keeps the log's lines in place of showing them."""

    def __init__(self) -> None:
        self._records: list[logging.LogRecord] = []
        self._told: set[str] = set()
        self._level = _LOG.level

    def __enter__(self) -> "Journal":
        _LOG.addFilter(self._keep)
        _LOG.setLevel(logging.INFO)
        return self

    def __exit__(self, *_: object) -> None:
        _LOG.setLevel(self._level)
        _LOG.removeFilter(self._keep)

    def take(self, start: str) -> list[str]:
        """The rest of each line that starts so."""
        lines = [line for line in self._lines(logging.INFO) if line.startswith(start)]
        self._told.update(lines)
        return [line.removeprefix(start) for line in lines]

    def dismiss(self, line: str) -> None:
        """For a medium's error, which comes both as an event and as a warning."""
        self._told.add(line)

    def untold(self) -> list[str]:
        """The warnings that no check has dealt with."""
        return [line for line in self._lines(logging.WARNING) if line not in self._told]

    def _lines(self, level: int) -> list[str]:
        records = self._records.copy()  # The managers' threads add to it.
        return [*dict.fromkeys(each.getMessage() for each in records if each.levelno >= level)]

    def _keep(self, record: logging.LogRecord) -> bool:
        self._records.append(record)
        return False
