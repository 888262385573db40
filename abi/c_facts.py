"""What a compiled C program relies on: exports, signatures, numbers and layouts."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pycparser import CParser, c_ast, c_generator

# The parser needs to know only that these are types. The compiler supplies their layouts.
_STANDARD_TYPES = "".join(
    f"typedef int {name};"
    for name in ["size_t", *(f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32, 64))]
)


def export_facts(library: Path) -> set[str]:
    symbols = _run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    return {f"export {symbol.replace('@@', '@')}" for symbol in symbols if "@" in symbol}


def header_facts(header: Path) -> set[str]:
    """Sizes of structs are left out, since they may grow at their end."""
    text = re.sub(r"(?m)^\s*#\s*include.*$", "", header.read_text(encoding="utf-8"))
    source = _run("cc", "-E", "-P", "-xc", "-", stdin=text)
    facts = set()
    # Facts that end in a number, and the C expression that gives it.
    measures = {
        f"constant {name} =": name
        for name in re.findall(r"(?m)^#define (NIGH_(?!VERSION_)\w+) +\S", text)
    }
    for node in CParser().parse(_STANDARD_TYPES + source).ext:
        body = getattr(getattr(node, "type", None), "type", None)
        for enum in (getattr(node, "type", None), body):
            if isinstance(enum, c_ast.Enum) and enum.values:
                measures |= {f"constant {each.name} =": each.name for each in enum.values}
        if not (getattr(node, "name", None) or "").startswith("nigh_"):
            continue
        if _has_members(body):
            for path, spelling in _members(body):
                fact = f"field {node.name}.{path}: {spelling} at"
                measures[fact] = f"offsetof({node.name}, {path})"
        else:
            kind = "typedef" if isinstance(node, c_ast.Typedef) else "function"
            facts.add(f"{kind} {node.name}: {_spelling(node.type)}")
    values = _evaluate(header, list(measures.values()))
    return facts | {f"{fact} {value}" for fact, value in zip(measures, values, strict=True)}


def _has_members(node: object) -> bool:
    return isinstance(node, c_ast.Struct | c_ast.Union) and node.decls is not None


def _members(aggregate: c_ast.Node, prefix: str = "") -> Iterator[tuple[str, str]]:
    for member in aggregate.decls:
        if _has_members(member.type.type):
            yield from _members(member.type.type, f"{prefix}{member.name}.")
        else:
            yield prefix + member.name, _spelling(member.type)


class _WithoutNames(c_ast.NodeVisitor):  # type: ignore[misc]
    def visit_TypeDecl(self, node: c_ast.TypeDecl) -> None:
        node.declname = None


def _spelling(declarator: c_ast.Node) -> str:
    """A type without the names in it: renaming a parameter breaks nobody."""
    _WithoutNames().visit(declarator)
    return str(c_generator.CGenerator().visit(c_ast.Typename(None, [], None, declarator)))


def _evaluate(header: Path, expressions: list[str]) -> list[str]:
    lines = "".join(f'printf("%lld\\n", (long long)({each}));\n' for each in expressions)
    source = f"#include <stdio.h>\nint main(void) {{\n{lines}}}"
    with tempfile.TemporaryDirectory() as directory:
        probe = Path(directory, "probe")
        _run("cc", "-include", header, "-o", probe, "-xc", "-", stdin=source)
        return _run(probe).split()


def _run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(command, input=stdin, encoding="utf-8")
