"""The Debian packages, unpacked but not installed."""

import gzip
import re
import shlex
import shutil

import pytest
from shipping import AS_INSTALLED, PACKAGES, VERSION, built, deb, expect_demo

from nigh._command.flags import parsers
from support import ROOT, run


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    tree = tmp_path_factory.mktemp("unpacked")
    for package in PACKAGES:
        run("dpkg-deb", "--extract", deb(package), tree)
    return tree / "usr"


@pytest.fixture(scope="module")
def libdir(usr):
    return usr / "lib" / run("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()


def test_lintian_has_no_error_or_warning():
    run("lintian", "--fail-on", "error,warning", built("nigh_*.changes"), timeout=110)


def test_the_library_depends_on_system_libraries_alone(usr):
    depends = run("dpkg-deb", "--field", deb("libnigh0"), "Depends")
    assert {"libc6", "libssl3"} <= set(re.findall(r"[\w+-]+", depends))
    assert "swift" not in depends
    assert "Swift runtime" in (usr / "share/doc/libnigh0/copyright").read_text()


def test_an_example_links_through_pkg_config(usr, libdir, tmp_path):
    search = {"PKG_CONFIG_LIBDIR": libdir / "pkgconfig", "PKG_CONFIG_SYSROOT_DIR": usr.parent}
    assert run("pkg-config", "--modversion", "nigh", env=search) == f"{VERSION}\n"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "nigh", env=search))
    program = tmp_path / "sender"
    run("cc", usr / "share/doc/libnigh-dev/examples/sender.c", "-o", program, *flags)
    links = run("ldd", "--function-relocs", program, env={"LD_LIBRARY_PATH": libdir})
    assert f"libnigh.so.0 => {libdir}/" in links
    assert not re.search(r"swift|not found|undefined", links)


def test_the_examples_link_through_cmake(usr, libdir, tmp_path):
    examples = usr / "share/doc/libnigh-dev/examples"
    run("cmake", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={usr}")
    run("cmake", "--build", tmp_path)
    for name in ("receiver", "heart_rate"):
        assert f"libnigh.so.0 => {libdir}/" in run("ldd", tmp_path / name)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [(f"{VERSION} EXACT", 1), ("0.0.1", 1), ("999", 0), (f"0.0.1...<{VERSION}", 0)],
)
def test_cmake_compares_versions(wanted, found, usr, libdir, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\nproject(probe NONE)\n"
        f'find_package(nigh {wanted} QUIET)\nmessage(STATUS "found: ${{nigh_FOUND}}")\n'
    )
    printed = run("cmake", "-S", tmp_path, "-B", tmp_path, f"-Dnigh_DIR={libdir}/cmake/nigh")
    assert f"found: {found}" in printed


def test_the_command_works_with_the_python_and_modules_of_debian(usr, libdir):
    paths = [f"PYTHONPATH={usr}/lib/python3/dist-packages", f"LD_LIBRARY_PATH={libdir}"]
    expect_demo(*AS_INSTALLED, *paths, "PYTHONNOUSERSITE=1", usr / "bin/nigh")


def test_debians_segno_draws_the_qr_code(usr):
    paths = [f"PYTHONPATH={usr}/lib/python3/dist-packages", "PYTHONNOUSERSITE=1"]
    source = "from nigh._command.qr import drawn; print(len(drawn('x' * 84, 80, 24, False)))"
    assert run(*AS_INSTALLED, *paths, "/usr/bin/python3", "-c", source) == "23\n"


def completions(usr, *words):
    """What bash offers for the last word."""
    tab = 'COMP_WORDS=(nigh "$@"); COMP_CWORD=$#; _shtab_nigh; echo "${COMPREPLY[@]}"'
    script = f". share/bash-completion/completions/nigh; {tab}"
    return set(run("bash", "-c", script, "bash", *words, cwd=usr).split())


def test_the_manual_and_the_completions_have_every_option(usr):
    manual = gzip.decompress((usr / "share/man/man1/nigh.1.gz").read_bytes()).decode()
    zsh = (usr / "share/zsh/vendor-completions/_nigh").read_text()
    assert "UNSET" not in manual
    for name, verb in parsers()[1].items():
        options = set(re.findall(r"(?m)^  (--[\w-]+)", verb.format_help()))
        assert "--json" in options
        assert options <= set(re.findall(r"--[\w-]+", manual.replace("\\-", "-")))
        assert options <= set(re.findall(r"--[\w-]+", zsh))
        assert completions(usr, name, "--") == options | {"--help"}


def test_bash_completes_verbs_and_paths(usr):
    assert completions(usr, "") == parsers()[1].keys()
    assert completions(usr, "s") == {"send", "scan"}
    assert completions(usr, "send", "--yes", "bin/n") == {"bin/nigh"}
    assert completions(usr, "receive", "--dir", "sh") == {"share"}
    assert completions(usr, "scan", "--medium", "b") == {"ble", "ble-gatt"}
    assert completions(usr, "send", "--device-type", "t") == {"tablet"}


def test_a_changelog_that_disagrees_with_the_header_stops_the_build(tmp_path, spawn):
    for path in ROOT.iterdir():
        if path.name != "include":
            (tmp_path / path.name).symlink_to(path)
    shutil.copytree(ROOT / "include", tmp_path / "include")
    header = tmp_path / "include/nigh.h"
    header.write_text(re.sub(r"(NIGH_VERSION_MAJOR) \d+", r"\1 99", header.read_text()))
    build = spawn("make", "--dry-run", "--file=debian/rules", "build", cwd=tmp_path)
    build.finish(2)
    assert f"changelog says {VERSION}, but include/nigh.h says 99." in str(build)


def test_the_symbols_file_suits_a_later_version(libdir, tmp_path):
    """dpkg overlooks a missing symbol until the version is past the one that it is listed for."""
    options = ["-plibnigh0", "-v999", f"-P{tmp_path}", f"-O{tmp_path}/symbols"]
    run("dpkg-gensymbols", *options, f"-e{libdir}/libnigh.so.0", cwd=ROOT)
