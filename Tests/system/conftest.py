"""The programs and places that the whole-system tests use."""

import os
import sys
from pathlib import Path

import pytest

from support import ROOT, SWIFT_PRODUCTS, run
from support.installation import C99

pytest.register_assert_rewrite("transfers")

ROLES = ("sender", "receiver")


@pytest.fixture(scope="session")
def example(installation):
    """Gives the command of an example: `example("python", "sender")`."""
    examples = ROOT / "Examples"
    built = {role: installation.build(role, examples / f"{role}.c", compiler=C99) for role in ROLES}

    def command(language, role):
        if language == "c":
            return [built[role]]
        if language == "python":
            return [sys.executable, examples / f"{role}.py"]
        program = SWIFT_PRODUCTS / f"example-{role}"
        if not program.exists():
            pytest.skip("run `make build/swift-tests-plain` first")
        return [program]

    return command


@pytest.fixture(scope="session")
def courier(installation):
    return installation.build("courier", Path(__file__).with_name("courier.c"))


@pytest.fixture
def inbox(scratch):
    directory = scratch / "inbox"
    directory.mkdir()
    return directory


@pytest.fixture
def small_disk(inbox):
    """`inbox` as a file system of 10 MB, which only the tests' mount namespace has."""
    run("mount", "--no-mtab", "--types", "tmpfs", "--options", "size=10000000", "tmpfs", inbox)
    yield inbox
    run("umount", "--no-mtab", "--lazy", inbox)


@pytest.fixture
def fat_disk(inbox, scratch):
    """`inbox` as exFAT. Through FUSE it also lacks hard links and a rename that never replaces."""
    if not all(os.access(device, os.W_OK) for device in ("/dev/fuse", "/dev/loop-control")):
        pytest.skip("mounting an exFAT image needs /dev/fuse and a loop device")
    image = scratch / "exfat.img"
    run("truncate", "--size=16M", image)
    run("mkfs.exfat", image)
    run("mount", "--no-mtab", "--types", "exfat-fuse", "--options", "loop", image, inbox)
    yield inbox
    run("umount", "--no-mtab", "--lazy", inbox)
