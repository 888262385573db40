"""Which tests run where, and the fixtures of those that run in the rig."""

import gc
import os
import sys
from pathlib import Path

import pytest

from support import IN_RIG, LIBRARY, ROOT, run
from support.bluetooth import Rig

HERE = Path(__file__).parent
ON_THE_HOST = HERE / "fake_bus"
# Tests/rig/pytest sets it, also while it collects on the host.
VERSION = os.environ.get("RIG_BLUEZ")


def pytest_ignore_collect(collection_path):
    if collection_path.parent == HERE and (collection_path == ON_THE_HOST) == bool(VERSION):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def names_another_version(item, name):
        marker = item.get_closest_marker(name)
        return marker and VERSION not in marker.args

    for item in items:
        if names_another_version(item, "quick_on"):
            item.add_marker(pytest.mark.long)
    others = [item for item in items if names_another_version(item, "bluez")]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]
    # Adapters keep the names hci0 to hci2 only until one has been pulled out.
    items.sort(key=lambda item: bool(item.get_closest_marker("unplugs")))


def pytest_collection_finish():
    if IN_RIG:
        gc.freeze()
        gc.enable()


def open_rig():
    if not IN_RIG:
        pytest.exit("these tests switch adapters and daemons: run Tests/rig/pytest", returncode=4)
    return Rig()


@pytest.fixture
def rig(request):
    """The adapters, the daemon and independent centrals. All is put back after the test."""
    with open_rig() as opened:
        yield opened
    if any(adapter.was_unplugged for adapter in opened.adapters):
        assert request.node.get_closest_marker("unplugs"), "later tests need the adapters' names"


@pytest.fixture(scope="module")
def shared_rig():
    """As `rig`, but put back after the module, whose tests can then share a connection."""
    with open_rig() as opened:
        yield opened


@pytest.fixture(autouse=True)
def _rig_outlasts_other_fixtures(request):
    if ON_THE_HOST not in request.path.parents and "shared_rig" not in request.fixturenames:
        request.getfixturevalue("rig")


@pytest.fixture(scope="session")
def unprivileged():
    """The words that run a command as the user nobody, with no capability."""
    # The VM's changes to files end with it.
    needed = (ROOT, LIBRARY.resolve().parent, Path(sys.prefix).resolve(), Path(sys.base_prefix))
    folders = {folder for path in needed for folder in (path, *path.parents)}
    run("chmod", "o+rx", *filter(Path.exists, folders))
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "HOME=/run"]
