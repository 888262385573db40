"""The examples in C, Python and Swift, with each other."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from transfers import compare_codes, expect_delivery, random_file

from support import BINDINGS, ROOT, Installation, run

LANGUAGES = ["c", "python", "swift"]
TEXT = "Grüße, 世界 👋"


@pytest.fixture
def sample(scratch):
    return random_file(scratch / "résumé 2024.bin", 3_000_001)


@pytest.mark.parametrize("receiving", LANGUAGES)
@pytest.mark.parametrize("sending", LANGUAGES)
def test_every_pair_on_one_host(sending, receiving, example, network, sample, inbox):
    host = network.host()
    receiver = host.spawn(*example(receiving, "receiver"), inbox)
    sender = host.spawn(*example(sending, "sender"), TEXT, sample)
    expect_delivery(sender, receiver, TEXT, sample, inbox)


@pytest.mark.parametrize("declining", ["sender", "receiver"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_declined_code_fails_both(language, declining, example, network, sample, inbox):
    host = network.host()
    receiver = host.spawn(*example(language, "receiver"), inbox)
    sender = host.spawn(*example(language, "sender"), TEXT, sample)
    compare_codes(sender, receiver, ("n", "y") if declining == "sender" else ("y", "n"))
    for program in (sender, receiver):
        program.finish(status=1)
        assert "rejected the connection" in program.errors[-1]
        assert "Traceback" not in str(program)
    assert list(inbox.iterdir()) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_message_cannot_drive_the_terminal(language, example, network, sample, inbox):
    host = network.host()
    receiver = host.spawn(*example(language, "receiver"), inbox)
    sender = host.spawn(*example("c", "sender"), "a\x1b[2J\x9b2J\nsaved: z", sample)
    compare_codes(sender, receiver)
    receiver.finish()
    assert receiver.lines[-2].startswith("message: a")
    assert receiver.lines[-2].endswith("saved: z")
    assert all(line.isprintable() for line in receiver.lines)


def test_an_ordinary_user_links_from_c_and_imports_in_python(network, scratch, sample, inbox):
    installed = Installation.create(scratch / "local")
    shutil.copytree(BINDINGS / "nigh", scratch / "nigh")
    for name in ("sender.c", "receiver.py"):
        shutil.copy(ROOT / "Examples" / name, scratch)
    run("chmod", "--recursive", "a+rwX", scratch)

    if "4294967295" in Path("/proc/self/uid_map").read_text():
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    else:
        # Root of a user namespace has no other id to take, but can give up its powers.
        user = ["unshare", "--map-user=65534", "--map-group=65534"]
    user += ["env", "--ignore-environment", f"--chdir={scratch}", f"PATH={os.defpath}"]
    user += [f"PKG_CONFIG_PATH={installed.libdir}/pkgconfig", f"LD_LIBRARY_PATH={installed.libdir}"]
    assert run(*user, "id", "--user") == "65534\n"
    assert "CapEff:\t0000000000000000" in run(*user, "cat", "/proc/self/status")

    run(*user, "sh", "-c", "gcc sender.c -o sender $(pkg-config --cflags --libs nigh)")
    # The tests' own interpreter may be in a home directory that others cannot enter.
    python = shutil.which("python3", path=os.defpath) or sys.executable
    here, there = network.pair()
    receiver = there.spawn(*user, python, "receiver.py", inbox)
    sender = here.spawn(*user, "./sender", TEXT, sample)
    expect_delivery(sender, receiver, TEXT, sample, inbox)


def test_the_program_in_the_c_guide_finds_a_receiver(installation, example, network, inbox):
    source = inbox / "guide.c"
    source.write_text((ROOT / "docs" / "c.md").read_text().split("```c\n")[1].split("```")[0])
    host = network.host()
    host.spawn(*example("c", "receiver"), inbox)
    assert host.spawn(installation.build("guide", source)).read_line() == "found receiver"
