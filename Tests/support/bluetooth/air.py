"""Advertisements as a scanner's controller reports them."""

from dataclasses import dataclass


def fields(data):
    """The (type, value) structures of advertising data, which must be well formed."""
    found = []
    while data and data[0]:
        assert len(data) > data[0], f"a structure overruns its packet: {data.hex()}"
        found.append((data[1], data[2 : 1 + data[0]]))
        data = data[1 + data[0] :]
    return found


@dataclass(frozen=True)
class Report:
    address: str
    data: bytes
    is_scan_response: bool
    is_connectable: bool
    is_legacy: bool

    @property
    def fields(self):
        return fields(self.data)
