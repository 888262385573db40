import logging

import pytest

pytest.register_assert_rewrite("share.laptop", "share.sharer")

from .commands import Commands  # noqa: E402
from .laptop import Laptop  # noqa: E402


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


@pytest.fixture
def laptop(caplog):
    caplog.set_level(logging.INFO, "nigh")
    with Laptop() as started:
        yield started
