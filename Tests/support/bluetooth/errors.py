class AttError(Exception):
    """A server refused a central's request."""

    def __init__(self, code):
        super().__init__(f"ATT error {code:#04x}")
        self.code = code


class BusError(Exception):
    """A D-Bus call failed."""

    def __init__(self, name, details):
        super().__init__(f"{name}: {details}")
        self.name = name
