"""Builds libnigh.so.0 into the package. Everything else is in pyproject.toml."""

import re
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

ROOT = Path(__file__).resolve().parent


def header_version() -> str:
    header = (ROOT / "include/nigh.h").read_text(encoding="utf-8")
    numbers = dict(re.findall(r"^#define NIGH_VERSION_(\w+) (\d+)$", header, re.MULTILINE))
    return "{MAJOR}.{MINOR}.{PATCH}".format_map(numbers)


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        # An editable install runs from the source folder, so the library goes there.
        parent = ROOT / "bindings/python" if self.editable_mode else Path(self.build_lib).resolve()
        package = parent / "nigh"
        if subprocess.call([ROOT / "scripts/build-library", package], cwd=ROOT) != 0:
            raise ExecError("cannot build libnigh.so.0: the lines above give the cause")
        subprocess.check_call(["strip", "--strip-unneeded", package / "libnigh.so.0"])


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    """ctypes ties the wheel to a platform, but not to a version of Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=header_version(),
    distclass=BinaryDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
    # `make` keeps its own build/lib, which is also the default of setuptools.
    options={"build": {"build_base": "build/python"}},
)
