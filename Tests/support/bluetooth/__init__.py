"""What the tests in the rig share. Nothing here uses nigh."""

from .adapter import Adapter
from .air import Report, fields
from .capture import Capture
from .errors import AttError, BusError
from .rig import Rig

__all__ = ["Adapter", "AttError", "BusError", "Capture", "Report", "Rig", "fields"]
