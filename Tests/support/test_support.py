"""The harness's own guarantees, on which the other suites rely."""

import socket
import sys
from pathlib import Path

import pytest

from support import ROOT, Network, wait_until


def test_pytest_refuses_to_run_without_isolation(spawn):
    outside = spawn(
        *(sys.executable, "-m", "pytest", "--collect-only", __file__),
        env={"NIGH_TEST_NAMESPACE": ""},
    )
    outside.finish(pytest.ExitCode.USAGE_ERROR)
    assert "Tests/isolate" in "".join(outside.errors)


def test_isolate_hides_the_links_of_its_machine(network):
    host, _ = network.pair()
    links = host.run(ROOT / "Tests/isolate", "ip", "-brief", "link").splitlines()
    assert [link.split()[0] for link in links] == ["lo"]


def test_bridged_hosts_reach_each_other_over_both_families(network):
    first, second, third = network.host(), network.host(), network.host()
    network.bridge(first, second, third)
    with third.entered():
        server = socket.create_server(("", 4000), family=socket.AF_INET6, dualstack_ipv6=True)
    with server, first.entered():
        with socket.create_connection((third.address, 4000), 10) as client:
            assert client.getsockname()[0] == first.address
        with socket.create_connection((f"{third.link_local()}%eth0", 4000), 10) as client:
            assert client.getsockname()[0] == first.link_local()


def test_closing_a_network_ends_its_processes_and_their_children():
    with Network() as network:
        shell = network.host().spawn("sh", "-c", "sleep 600 & echo $!; wait")
        child = Path("/proc", shell.read_line(), "exe")
        assert child.exists()
    assert not shell.running
    wait_until(lambda: not child.exists(), "the child to end")


def test_a_missing_line_fails_with_the_output(spawn):
    with pytest.raises(AssertionError, match=r"(?s)output ended.*out\| one"):
        spawn("echo", "one").expect("two")
    with pytest.raises(AssertionError, match="waited"):
        spawn("cat").read_line(timeout=0.1)
