"""C structs and unions, declared in a line."""

import ctypes
from typing import Any


def struct(name: str, /, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


def union(name: str, /, **members: Any) -> Any:
    return type(name, (ctypes.Union,), {"_fields_": list(members.items())})
