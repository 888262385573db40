"""Today's interfaces keep the promises in abi/baseline, and the guard notices when they do not."""

import functools
import re
import shutil
import sys

import pytest

import c_facts
import guard
import python_facts
import swift_facts
from support import BINDINGS, LIBRARY, ROOT, run


@pytest.mark.parametrize("language", guard.LANGUAGES)
def test_every_promise_holds(language):
    facts = guard.current_facts(language, LIBRARY)
    assert guard.broken(language, facts) == [], "see docs/compatibility.md"
    assert guard.baseline(language).read_text().count("\n") > 100


def test_the_c_reference_is_that_of_the_header():
    header = ROOT / "include/nigh.h"
    reference = run(sys.executable, ROOT / "packaging/c_reference.py", header)
    is_current = (ROOT / "docs/c-reference.md").read_text() == reference
    assert is_current, "run `make reference`"
    names = set(re.findall(r"\b(?:nigh|NIGH)_\w+", header.read_text())) - {"NIGH_H"}
    assert names - set(re.findall(r"\w+", reference)) == set()


def edited(text, pattern, replacement):
    result, count = re.subn(pattern, replacement, text, count=1)
    assert count == 1, f"nothing matches {pattern}"
    return result


def expect(lost, casualty):
    """No promise is lost if `casualty` is None. Otherwise one that names it is."""
    if casualty is None:
        assert not lost
    else:
        assert any(casualty in fact for fact in lost), lost


# A pattern, its replacement, and the promise that this breaks.
C_EDITS = {
    "moved field": (r"(.* \*endpoint;.*\n)(.* \*name;.*\n)", r"\2\1", "nigh_peer.name"),
    "inserted field": (r".* \*code;", r"uint64_t x;\n\g<0>", "nigh_verify_event.code"),
    "wider field": (r"uint16_t port;", "uint32_t port;", "nigh_advertising_event.port"),
    "packed structs": (r"typedef struct nigh_peer", r"#pragma pack(1)\n\g<0>", "nigh_peer.id"),
    "changed number": (r"NIGH_ERR_BUSY = 4", "NIGH_ERR_BUSY = 400", "NIGH_ERR_BUSY"),
    "removed function": (r"int nigh_fd\(.*", "", "nigh_fd"),
    "changed parameter": (r"int timeout_ms\)", "int64_t timeout_ms)", "nigh_dispatch"),
    "changed callback": (r"(nigh_release_fn\))\(void \*user", r"\1(int user", "nigh_release_fn"),
    "narrower id": (r"uint64_t nigh_peer_id", "uint32_t nigh_peer_id", "nigh_peer_id"),
    "added function": (r"int nigh_fd\(", r"int nigh_novel(void);\n\g<0>", None),
    "added number": (r"NIGH_OK = 0,", r"\g<0> NIGH_ERR_NOVEL = 400,", None),
    "field at the end": (r"\} nigh_verify_event;", r"uint64_t novel[9];\n\g<0>", None),
    "added event body": (r"\} as;", r"nigh_peer novel;\n\g<0>", None),
    "renamed parameter": (r"int timeout_ms\)", "int milliseconds)", None),
}


@pytest.mark.parametrize("edit", C_EDITS)
def test_an_edit_of_the_header(edit, tmp_path, spawn):
    """It runs the guard as a command, in a copy of the tree."""
    pattern, replacement, casualty = C_EDITS[edit]
    for folder in ("abi", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    header = tmp_path / "include/nigh.h"
    header.write_text(edited(header.read_text(), pattern, replacement))
    process = spawn(sys.executable, tmp_path / "abi/guard.py", LIBRARY, "--only=c", "--record")
    process.finish(0 if casualty is None else 1)
    expect(process.errors, casualty)
    if casualty:
        assert (tmp_path / "abi/baseline/c.txt").read_text() == guard.baseline("c").read_text()


def test_an_export_that_moves_to_another_version_node(tmp_path):
    (script := tmp_path / "map").write_text("NIGH_0 { nigh_version; }; NIGH_9 { nigh_fd; };")
    source = "void nigh_version(void) {} void nigh_fd(void) {}"
    library = tmp_path / "library.so"
    run("cc", "-shared", f"-Wl,--version-script={script}", "-o", library, "-xc", "-", input=source)
    lost = guard.broken("c", c_facts.export_facts(library))
    assert "export nigh_fd@NIGH_0" in lost
    assert "export nigh_version@NIGH_0" not in lost


PYTHON_EDITS = {
    "unexported name": ("__init__.py", r'    "Transfer",\n', "", "Transfer: class"),
    "changed number": ("_model.py", r"LEFT = 2", "LEFT = 200", "Reason.LEFT"),
    "renamed method": ("_manager.py", r"def request\(", "def ask(", "ConnectionManager.request"),
    "required argument": ("_native.py", r"def version\(", r"\g<0>novel", "version: def()"),
    "optional argument": ("_native.py", r"def version\(", r"\g<0>novel=0", None),
    "added method": ("_manager.py", r"    def request\(", r"    def novel(self): ...\n\g<0>", None),
}


@pytest.mark.parametrize("edit", PYTHON_EDITS)
def test_an_edit_of_the_python_package(edit, tmp_path):
    name, pattern, replacement, casualty = PYTHON_EDITS[edit]
    path = shutil.copytree(BINDINGS / "nigh", tmp_path / "nigh") / name
    path.write_text(edited(path.read_text(), pattern, replacement))
    expect(guard.broken("python", python_facts.package_facts(tmp_path)), casualty)


SWIFT_SAMPLE = """
public protocol Delegate { func found(peer id: Int) }
public struct Peer: Sendable { public var name: String; public let id: Int }
"""
SWIFT_EDITS = {
    "hidden property": (r"public var", "package var", "Peer.name"),
    "read-only property": (r"public var", "public let", "Peer.name"),
    "changed type": (r"id: Int", "id: UInt", "Delegate.found"),
    "dropped conformance": (r": Sendable", "", "Peer is Swift.Sendable"),
    "added requirement": (r"func found", r"func lost(); \g<0>", "Delegate requires"),
    "requirement with a default": (
        r"(func found.*)",
        r"func lost(); \1\nextension Delegate { public func lost() {} }",
        None,
    ),
    "computed property": (r"let id: Int", "var id: Int { 1 }", None),
    "lost setter": (r"var name: String", r'\g<0> { "" }', "Peer.name can be set"),
    "added setter": (r"let id", "var id", None),
    "renamed inner name": (r"peer id", "peer identifier", None),
}


@pytest.fixture(scope="module")
def facts_of_swift(tmp_path_factory):
    directory = tmp_path_factory.mktemp("swift")

    def facts(source):
        (directory / "Sample.swift").write_text(source)
        options = ["-emit-module", "-module-name", "Sample", "-package-name", "sample"]
        run("swiftc", *options, "Sample.swift", cwd=directory, timeout=90)
        return swift_facts.module_facts(["Sample"], [f"-I{directory}"])

    return functools.cache(facts)


@pytest.mark.parametrize("edit", SWIFT_EDITS)
def test_an_edit_of_a_swift_module(edit, facts_of_swift):
    pattern, replacement, casualty = SWIFT_EDITS[edit]
    after = facts_of_swift(edited(SWIFT_SAMPLE, pattern, replacement))
    expect(facts_of_swift(SWIFT_SAMPLE) - after, casualty)
