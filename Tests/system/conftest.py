"""The programs and places that the whole-system tests use."""

import sys
from pathlib import Path

import pytest

from support import ROOT, SWIFT_PRODUCTS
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
