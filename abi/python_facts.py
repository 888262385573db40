"""The public Python API, read from the source so that no version of Python colours it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

# Only nigh makes these, so their constructors are not public.
_PRIVATE = {"AsyncReader.__init__", "Events.__init__", "Transfer.__init__"}
_POSITIONAL = (griffe.ParameterKind.positional_only, griffe.ParameterKind.positional_or_keyword)


def package_facts(search_path: Path) -> set[str]:
    package = griffe.load("nigh", search_paths=[search_path], try_relative_path=False)
    names = [str(name) for name in package.exports or []]
    return {fact for name in names for fact in _facts(name, package[name], package)}


def _facts(path: str, member: Any, package: Any) -> Iterator[str]:
    if member.is_class:
        yield from _class_facts(path, member, package)
    elif member.is_function:
        yield from _function_facts(path, member)
    elif member.name.isupper():
        yield f"{path} = {member.value}"
    else:
        yield f"{path}: {member.annotation or 'attribute'}"


def _class_facts(path: str, member: Any, package: Any) -> Iterator[str]:
    yield f"{path}: class"
    for ancestor in [member, *member.mro()]:
        for base in ancestor.bases:
            name = base.canonical_path
            if not name.startswith("nigh.") or base.canonical_name in package.exports:
                yield f"{path} is {base.canonical_name}"
    for name, inner in member.all_members.items():
        is_public = not name.startswith("_") or name.endswith("__")
        if is_public and f"{path}.{name}" not in _PRIVATE:
            yield from _facts(f"{path}.{name}", inner, package)


def _function_facts(path: str, function: Any) -> Iterator[str]:
    """A fact for each parameter, so that an optional one can be added at the end."""
    parameters = [each for each in function.parameters if each.name not in ("self", "cls")]
    required = ", ".join(each.name for each in parameters if each.default is None)
    kinds = sorted(function.labels & {"async", "classmethod", "staticmethod"})
    yield f"{path}: {' '.join([*kinds, 'def'])}({required}) -> {function.returns}"
    for position, each in enumerate(parameters, 1):
        place = f"argument {position}" if each.kind in _POSITIONAL else each.kind.value
        default = "" if each.default is None else f" = {each.default}"
        yield f"{path} takes {each.name}{default} as {place}"
