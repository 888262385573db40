"""Sample files, and the steps that a person takes with the examples."""

import hashlib
import random
import shutil

import pytest

MIB = 1 << 20
GIB = 1 << 30
STAMP_EVERY = 64 * 1024


def random_file(path, size, seed=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(random.Random(seed).randbytes(size))
    return path


def stamped_file(path, size):
    """A sparse file whose blocks all differ, so that one out of place changes the hash."""
    with path.open("wb") as file:
        for offset in range(0, size, STAMP_EVERY):
            file.seek(offset)
            file.write(offset.to_bytes(8, "big"))
        file.truncate(size)
    return path


def require_room(directory, size):
    if shutil.disk_usage(directory).free < size * 1.2:
        pytest.skip(f"{directory} needs {size * 1.2 / GIB:.1f} GiB free: set TMPDIR")


def digest(path):
    total = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total.update(block)
    return total.hexdigest()


def compare_codes(sender, receiver, answers=("y", "y")):
    codes = [program.expect(r"^code (\d{4})$")[1] for program in (sender, receiver)]
    assert codes[0] == codes[1]
    for program, answer in zip((sender, receiver), answers, strict=True):
        if answer is not None:
            program.write_line(answer)


def expect_delivery(sender, receiver, text, source, inbox, timeout=60):
    """Sees two examples through the whole job."""
    compare_codes(sender, receiver)
    sender.finish(timeout=timeout)
    receiver.finish(timeout=timeout)
    saved = inbox / source.name
    assert receiver.lines[-2:] == [f"message: {text}", f"saved: {saved}"]
    assert list(inbox.iterdir()) == [saved]
    assert digest(saved) == digest(source)
