"""Files to send, and the check that they arrived. A directory's files are named 0, 1, 2..."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .errors import FailedError, UnavailableError
from .settings import GIB, MIB, size_text

_SPARSE_STRIDE = 64 * MIB


@dataclass(frozen=True)
class Source:
    directory: Path
    size: int
    digest: str

    @classmethod
    def create(cls, directory: Path, size: int, count: int = 1, sparse: bool = False) -> "Source":
        """`count` files of `size` bytes. A sparse one is mostly holes, which take no memory."""
        directory.mkdir()
        for index in range(count):
            with (directory / str(index)).open("wb") as file:
                _fill(file.fileno(), size, _SPARSE_STRIDE if sparse else MIB)
        return cls(directory, size * count, _digest(directory))

    def check_and_clear(self, inbox: Path) -> None:
        """Fails unless `inbox` holds exactly these files, and removes it."""
        digest = _digest(inbox)
        shutil.rmtree(inbox)
        if digest != self.digest:
            raise FailedError("what arrived differs from what was sent")


def require_memory(size: int) -> None:
    """Files in tmpfs take memory, and running out of it would end some other program."""
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    available = next(int(words[1]) << 10 for words in lines if words[0] == "MemAvailable:")
    if available < size + GIB:
        raise UnavailableError(
            f"it needs {size_text(size + GIB)} of memory, and {size_text(available)} are free"
        )


def _fill(descriptor: int, size: int, stride: int) -> None:
    """Writes a random block every `stride` bytes. Each starts with its offset, so none repeats."""
    block = bytearray(os.urandom(min(size, MIB)))
    for offset in range(0, size, stride):
        block[:8] = offset.to_bytes(8, "little")
        os.pwrite(descriptor, block, offset)
    os.ftruncate(descriptor, size)


def _digest(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(directory.iterdir()):
        digest.update(f"{path.name}/{path.stat().st_size}/".encode())
        with path.open("rb", buffering=0) as file:
            while block := file.read(MIB // 8):
                digest.update(block)
    return digest.hexdigest()
