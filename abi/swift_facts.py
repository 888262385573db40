"""The public Swift API, from the compiler's symbol graphs."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


def package_facts(root: Path) -> set[str]:
    """Reads the modules that building the library has left."""
    products = root / ".build/library/release"
    module_maps = [
        *(root / "Sources").rglob("module.modulemap"),
        *products.glob("C*.build/module.modulemap"),
    ]
    options = [f"-I{products / 'Modules'}", "-module-cache-path", str(products / "ModuleCache")]
    for path in module_maps:
        options += ["-Xcc", f"-fmodule-map-file={path}"]
    sources = "".join(path.read_text() for path in (root / "Sources/Nigh").rglob("*.swift"))
    re_exported = re.findall(r"@_exported import (?:\w+ )?(\w+)", sources)
    return module_facts({"Nigh", *re_exported}, options)


def module_facts(modules: Iterable[str], options: list[str]) -> set[str]:
    target = json.loads(subprocess.check_output(["swiftc", "-print-target-info"]))["target"]
    with tempfile.TemporaryDirectory() as directory:
        command = ["swift-symbolgraph-extract", "-target", target["triple"], *options]
        command += ["-output-dir", directory, "-skip-synthesized-members"]
        for module in modules:
            subprocess.check_call([*command, "-module-name", module])
        graphs = [json.loads(path.read_bytes()) for path in Path(directory).iterdir()]
    symbols = {
        symbol["identifier"]["precise"]: symbol for graph in graphs for symbol in graph["symbols"]
    }
    return set(_facts(symbols, [each for graph in graphs for each in graph["relationships"]]))


def _facts(symbols: dict[str, Any], relations: list[Any]) -> Iterator[str]:
    def path(identifier: str) -> str:
        return ".".join(symbols[identifier]["pathComponents"])

    def related(kind: str) -> list[Any]:
        return [each for each in relations if each["kind"] == kind and each["source"] in symbols]

    for relation in related("conformsTo") + related("inheritsFrom"):
        target = relation["target"]
        name = path(target) if target in symbols else relation["targetFallback"]
        if name != "Swift.SendableMetatype":  # The compiler infers it from Sendable.
            yield f"{path(relation['source'])} is {name}"

    defaulted = {relation["target"] for relation in related("defaultImplementationOf")}
    for identifier, symbol in symbols.items():
        yield from _symbol_facts(path(identifier), symbol)
        if symbol["kind"]["identifier"] == "swift.protocol":
            # One fact for them all, since one more would break every type that conforms.
            required = sorted(
                _declaration(symbols[each["source"]])
                for each in related("requirementOf")
                if each["target"] == identifier and each["source"] not in defaulted
            )
            yield f"{path(identifier)} requires only [{'; '.join(required)}]"


def _symbol_facts(path: str, symbol: Any) -> Iterator[str]:
    declaration = _declaration(symbol)
    if not symbol["kind"]["identifier"].endswith(".property"):
        yield f"{path}: {declaration}"
        return
    # A caller cannot tell a stored property from a computed one, only whether it can be set.
    is_read_only = re.search(r"\blet \w|\{ get[^{]*(?<! set) \}$", declaration)
    plain = re.sub(r" \{ get( set)? \}$", "", re.sub(r"\blet (?=\w)", "var ", declaration))
    yield f"{path}: {plain}"
    if not is_read_only:
        yield f"{path} can be set"


def _declaration(symbol: Any) -> str:
    """Without the inner names of parameters, which no caller sees."""
    fragments = symbol["declarationFragments"]
    text = "".join(each["spelling"] for each in fragments if each["kind"] != "internalParam")
    return re.sub(r"(\w) :", r"\1:", " ".join(text.split()))
