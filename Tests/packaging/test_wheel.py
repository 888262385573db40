"""The wheel, and installing from the repository with pip."""

import re
import shutil
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest
from shipping import AS_INSTALLED, VERSION, built, expect_demo, pip_install

from support import ROOT, run


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    return pip_install(sys.executable, tmp_path_factory.mktemp("venv"), built("*.whl"))


def without(*libraries):
    """The start of a command for which these system libraries are empty files."""
    cached = re.findall(r"=> (.*)", run("/sbin/ldconfig", "--print-cache"))
    paths = {Path(path).resolve() for path in cached if Path(path).name.startswith(libraries)}
    hide = "".join(f"mount --bind /dev/null '{path}'; " for path in paths)
    return ["unshare", "--mount", "sh", "-ec", hide + 'exec "$@"', "sh", *AS_INSTALLED]


def test_the_wheel_says_what_it_is_and_holds():
    """It is no manylinux wheel, since libcrypto stays the system's."""
    platform = sysconfig.get_platform().replace("-", "_")
    with zipfile.ZipFile(built(f"libnigh-{VERSION}-py3-none-{platform}.whl")) as wheel:
        assert {"nigh/libnigh.so.0", "nigh/py.typed"} <= set(wheel.namelist())
        assert b"Swift runtime" in wheel.read(f"libnigh-{VERSION}.dist-info/licenses/NOTICE")


def test_the_source_archive_has_what_the_build_reads():
    with tarfile.open(built(f"libnigh-{VERSION}.tar.gz")) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    needed = {"Package.swift", "NOTICE", "scripts/build-library", "packaging/nigh.map"}
    needed |= {str(path.relative_to(ROOT)) for path in (ROOT / "Sources").rglob("*.*")}
    assert needed - names == set()


def test_the_lan_needs_no_bluez_dbus_or_swift(command):
    expect_demo(*without("libbluetooth.", "libdbus-1.", "libswift"), "PATH=/nonexistent", command)


def test_a_missing_libcrypto_is_named_with_its_package(command, spawn):
    process = spawn(*without("libcrypto."), command, "--version")
    process.finish(1)
    [complaint] = process.errors
    assert "libcrypto.so.3" in complaint
    assert "apt install libssl3" in complaint


def test_a_build_without_swift_says_what_to_install(tmp_path):
    (tmp_path / "bin").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        for tool in ("env", "sh"):
            (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
        patch.setenv("PATH", str(tmp_path / "bin"))
        with pytest.raises(AssertionError, match=r"install Swift \d"):
            pip_install(sys.executable, tmp_path / "venv", built("*.tar.gz"))


@pytest.mark.long
def test_pip_builds_from_a_git_url(tmp_path):
    """It builds the last commit, not the files as they stand."""
    expect_demo(*AS_INSTALLED, pip_install(sys.executable, tmp_path, f"git+{ROOT.as_uri()}"))
