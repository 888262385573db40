"""The packages installed by apt, in a minimal Debian that has never seen Swift."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from shipping import PACKAGES, VERSION, deb, expect_demo, expect_exchange, write_sample

from support import BUILD, Process, run, wait_until

pytestmark = pytest.mark.long

UID = 4242
HOME = "/home/user"
RUNTIME = f"/run/user/{UID}"
EXAMPLES = "/usr/share/doc/{}/examples"


class Debian:
    """A throwaway layer over the root that `make debian-root` leaves."""

    def __init__(self, path):
        self.path = path
        self.home = self / HOME
        clean = ["env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8"]
        self.as_root = ["chroot", path, *clean, "DEBIAN_FRONTEND=noninteractive"]
        self.as_user = ["chroot", f"--userspec={UID}:{UID}", path, *clean[:2], f"--chdir={HOME}"]
        self.as_user += [*clean[2:], f"HOME={HOME}", f"XDG_RUNTIME_DIR={RUNTIME}"]

    def __truediv__(self, absolute):
        return self.path / absolute.lstrip("/")

    def apt(self, *arguments):
        run(*self.as_root, "apt-get", "-qq", "--no-install-recommends", *arguments, timeout=600)

    def install(self, *packages):
        self.apt("install", *(f"/srv/debs/{deb(p).name}" if p in PACKAGES else p for p in packages))

    def find(self, pattern):
        places = ["/etc", "/usr", "/var/lib", "/var/cache/ldconfig"]
        return run(*self.as_root, "find", *places, "-iname", pattern).splitlines()


@pytest.fixture
def debian(tmp_path):
    run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", tmp_path)
    try:
        for name in ("upper", "work", "root"):
            (tmp_path / name).mkdir()
        layers = f"lowerdir={BUILD}/debian-root,upperdir={tmp_path}/upper,workdir={tmp_path}/work"
        run("mount", "-t", "overlay", "-o", layers, "overlay", tmp_path / "root")
        debian = Debian(tmp_path / "root")
        run("mount", "-t", "proc", "proc", debian / "/proc")
        run(*debian.as_root, "useradd", "--create-home", f"--uid={UID}", "user")
        yield debian
    finally:
        run("umount", "--lazy", tmp_path)


def test_install_build_exchange_and_purge(debian, spawn):
    debian.install("libnigh0", "python3-nigh", "nigh")
    expect_demo(*debian.as_user, "nigh")
    metadata = "import importlib.metadata as m; print(m.version('libnigh'))"
    assert run(*debian.as_user, "python3", "-c", metadata) == f"{VERSION}\n"

    debian.install("libnigh-dev", "cmake", "gcc", "make", "pkgconf")
    assert debian.find("libswift*") + debian.find("swiftc") == []
    c, python = EXAMPLES.format("libnigh-dev"), EXAMPLES.format("python3-nigh")
    builds = f"""
        cc {c}/sender.c -o sender $(pkg-config --cflags --libs nigh)
        cmake -S {c} -B cmake && cmake --build cmake
        mkdir to-python to-c"""
    run(*debian.as_user, "sh", "-ec", builds, timeout=300)
    sample = write_sample(debian.home)
    for sending, receiving, inbox in (
        (["./sender"], ["python3", f"{python}/receiver.py"], "to-python"),
        (["python3", f"{python}/sender.py"], ["cmake/receiver"], "to-c"),
    ):
        receiver = spawn(*debian.as_user, *receiving, inbox)
        sender = spawn(*debian.as_user, *sending, "hello", sample.name)
        expect_exchange(sender, receiver, sample, debian.home / inbox)
        assert (debian.home / inbox / sample.name).stat().st_uid == UID

    assert debian.find("*nigh*")
    debian.apt("purge", *PACKAGES)
    assert [path for path in debian.find("*nigh*") if "night" not in path.lower()] == []


@contextlib.contextmanager
def user_manager(debian):
    """`systemd --user`, which sees only a control group made for it."""
    hierarchy = run("findmnt", "--noheadings", "--first-only", "--types=cgroup2", "--output=TARGET")
    own = re.search(r"(?m)^0::(.*)", Path("/proc/self/cgroup").read_text())[1]
    group = Path(f"{hierarchy.strip()}{own}/nigh-test-{os.getpid()}")
    group.mkdir()
    try:
        run("chown", "--recursive", str(UID), group)
        run("install", "-d", f"--owner={UID}", debian / RUNTIME, debian / "/run/systemd/system")
        join = f'echo $$ >{group}/cgroup.procs; exec "$@"'
        inside = debian / "/sys/fs/cgroup"
        show = f'mkdir -p {inside}; mount -t cgroup2 none {inside}; exec "$@"'
        command = ["sh", "-ec", join, "sh", "unshare", "--cgroup", "--mount", "sh", "-ec", show]
        with Process(*command, "sh", *debian.as_user, "/lib/systemd/systemd", "--user") as manager:
            try:
                wait_until(lambda: (debian / f"{RUNTIME}/systemd/private").exists(), "systemd")
                yield
            finally:
                manager.signal(signal.SIGTERM)
                manager.wait()
                print(manager)
    finally:
        run("find", group, "-depth", "-type", "d", "-delete")


def test_the_user_service_starts_and_logs_what_it_declines(debian, spawn):
    debian.install("systemd", "libnigh0", "python3-nigh", "nigh")
    assert not list((debian / "/etc/systemd").rglob("nigh*"))
    # No journal runs here.
    set_up = """
        mkdir -p .config/nigh .config/systemd/user/nigh-receive.service.d
        printf '[Service]\\nStandardOutput=append:%%h/log\\nStandardError=inherit\\n' \\
            >.config/systemd/user/nigh-receive.service.d/log.conf
        echo 'NIGH_RECEIVE_ARGUMENTS=--quota 1G --name "my desk"' \\
            >.config/nigh/receive.env"""
    run(*debian.as_user, "sh", "-ec", set_up)
    sample = write_sample(debian.home)
    systemctl = [*debian.as_user, "SYSTEMD_IGNORE_CHROOT=1", "systemctl", "--user"]
    send = [*debian.as_user, "nigh", "send", "--to=my desk", "--yes", "--json", sample.name]
    log = debian.home / "log"

    with user_manager(debian):
        assert run(*systemctl, "show", "--value", "-pActiveState", "nigh-receive") == "inactive\n"
        run(*systemctl, "enable", "--now", "nigh-receive")
        spawn(*send).finish(3)
        declined = re.compile(rf"Declined .*nobody is there.*{sample.name}")
        wait_until(lambda: declined.search(log.read_text()), "the refusal in the log")
        assert f"Receiving into {HOME}/Downloads." in log.read_text()
        assert list((debian.home / "Downloads").iterdir()) == []

        run(*systemctl, "stop", "nigh-receive")
        assert run(*systemctl, "show", "--value", "-pResult", "nigh-receive") == "success\n"
