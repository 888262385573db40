"""The last commit as a dependency of another Swift package."""

import shutil

import pytest
from shipping import VERSION, expect_exchange, write_sample

from support import ROOT, run

MANIFEST = """// swift-tools-version: 6.3
import PackageDescription

let nigh = Target.Dependency.product(name: "Nigh", package: "nigh")
let package = Package(
    name: "scratch",
    dependencies: [.package(url: "{url}", from: "{version}")],
    targets: ["sender", "receiver"].map {{ .executableTarget(name: $0, dependencies: [nigh]) }}
)
"""


@pytest.mark.long
def test_a_package_that_depends_on_a_tag_runs_the_examples(scratch, spawn):
    repository, package = scratch / "nigh.git", scratch / "scratch"
    run("git", "clone", "--quiet", "--bare", "--no-tags", ROOT, repository)
    run("git", "-C", repository, "tag", VERSION)
    shutil.copytree(ROOT / "Examples/swift", package / "Sources")
    manifest = MANIFEST.format(url=repository.as_uri(), version=VERSION)
    (package / "Package.swift").write_text(manifest)
    run("swift", "build", "--disable-dependency-cache", cwd=package, timeout=1500)

    sample = write_sample(scratch)
    receiver = spawn(package / ".build/debug/receiver", package)
    sender = spawn(package / ".build/debug/sender", "hello", sample)
    expect_exchange(sender, receiver, sample, package)
