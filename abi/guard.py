"""Compares the C, Swift and Python interfaces with their baselines.

A baseline is a list of facts, one a line. An interface is compatible while every one of them
holds, so an addition passes and a removal or change fails.
"""

import argparse
import sys
from pathlib import Path

import c_facts
import python_facts
import swift_facts

ROOT = Path(__file__).resolve().parents[1]
LANGUAGES = ("c", "swift", "python")


def current_facts(language: str, library: Path) -> set[str]:
    if language == "c":
        return c_facts.header_facts(ROOT / "include/nigh.h") | c_facts.export_facts(library)
    if language == "swift":
        return swift_facts.package_facts(ROOT)
    return python_facts.package_facts(ROOT / "bindings/python")


def baseline(language: str) -> Path:
    return ROOT / "abi/baseline" / f"{language}.txt"


def broken(language: str, facts: set[str]) -> list[str]:
    """The facts of the baseline that no longer hold."""
    lines = baseline(language).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line not in facts]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libnigh.so.0, built from this tree")
    parser.add_argument("--only", choices=LANGUAGES, help="leave the other languages out")
    parser.add_argument("--record", action="store_true", help="then write the baselines anew")
    parser.add_argument("--breaking", action="store_true", help="accept what is incompatible")
    options = parser.parse_args()

    languages = [options.only] if options.only else LANGUAGES
    current = {language: current_facts(language, options.library) for language in languages}
    breaks = [f"{name}: {fact}" for name, facts in current.items() for fact in broken(name, facts)]
    if breaks:
        print("These promises no longer hold:", *breaks, sep="\n  ", file=sys.stderr)
    if breaks and not options.breaking:
        print("Restore them, or see docs/compatibility.md for how to break them.", file=sys.stderr)
        return 1
    if options.record:
        for language, facts in current.items():
            text = "".join(f"{fact}\n" for fact in sorted(facts))
            baseline(language).write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
