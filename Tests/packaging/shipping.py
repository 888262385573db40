"""What `make deb` and `make wheel` have built, and the checks that several tests share."""

import os
import re

from support import BUILD, ROOT, run

DIST = ROOT / "dist"
VERSION = ".".join(
    re.findall(r"#define NIGH_VERSION_\w+ (\d+)", (ROOT / "include/nigh.h").read_text())
)
PACKAGES = ["libnigh0", "libnigh-dev", "python3-nigh", "nigh"]
WHEELHOUSE = BUILD / "wheelhouse"
# Nothing may come from the checkout.
AS_INSTALLED = ["env", "--chdir=/", "--unset=NIGH_LIBRARY", "--unset=PYTHONPATH"]


def built(pattern):
    [path] = DIST.glob(pattern)
    return path


def deb(package):
    return built(f"{package}_{VERSION}_*.deb")


def pip_install(python, venv, requirement):
    """Installs into a fresh virtual environment, and returns the command that this gives."""
    run(python, "-m", "venv", venv, timeout=90)
    offline = ["--no-index", "--find-links", WHEELHOUSE, "--no-cache-dir"]
    run(*AS_INSTALLED, venv / "bin/pip", "install", *offline, requirement, timeout=1500)
    return venv / "bin/nigh"


def expect_demo(*command):
    """The last step loads Quick Share's modules, and so all that the command depends on."""
    assert run(*command, "--version") == f"nigh {VERSION}\n"
    assert "SHA-256 matches" in run(*command, "demo")
    assert "cannot send /absent" in run(
        "sh", "-c", '! "$@" 2>&1', "sh", *command, "send", "/absent"
    )


def expect_exchange(sender, receiver, sample, inbox):
    """Two examples show one code, and after a yes on both sides the sample arrives."""
    assert sender.expect(r"code (\d{4})")[1] == receiver.expect(r"code (\d{4})")[1]
    for program in (sender, receiver):
        program.write_line("y")
    for program in (sender, receiver):
        program.finish()
    assert (inbox / sample.name).read_bytes() == sample.read_bytes()


def write_sample(directory):
    (sample := directory / "sample.bin").write_bytes(os.urandom(1_000_003))
    return sample
