"""`pip install`, as a user does it."""

import sys
import sysconfig

import pytest

import nigh
from support import ROOT, run


@pytest.mark.long
def test_pip_builds_and_bundles_the_library(tmp_path):
    """It goes by way of the source archive, so MANIFEST.in is tested too.

    Tests have no network, so the build tools and dependencies come from their environment.
    """
    build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    run(sys.executable, "-c", build, tmp_path, cwd=ROOT)
    archive = tmp_path / f"libnigh-{nigh.version()}.tar.gz"

    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))
    clean = {"env": {"NIGH_LIBRARY": "", "PYTHONPATH": ""}, "cwd": tmp_path}
    install = ("-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir")
    run(venv / "bin/python", *install, archive, timeout=1500, **clean)

    assert {"libnigh.so.0", "py.typed"} <= {path.name for path in (packages / "nigh").iterdir()}
    wheel = (packages / f"libnigh-{nigh.version()}.dist-info/WHEEL").read_text()
    assert "Tag: py3-none-linux_" in wheel
    assert run(venv / "bin/nigh", "--version", **clean) == f"nigh {nigh.version()}\n"
    assert "SHA-256 matches" in run(venv / "bin/nigh", "demo", **clean)
