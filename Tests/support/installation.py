"""A `make install` tree, and C programs built against it as a user would build them."""

import functools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from .paths import LIBRARY, ROOT
from .process import run

WARNINGS = ("-Wall", "-Wextra", "-Werror")
C99 = ("gcc", "-std=c99", "-pedantic")
C11 = ("gcc", "-std=c11", "-D_GNU_SOURCE", "-pthread")


@functools.cache
def toolchain():
    """The directory that holds the Swift toolchain's bin and lib."""
    paths = json.loads(run("swiftc", "-print-target-info"))["paths"]
    return Path(paths["runtimeResourcePath"]).parents[1]


def make(target, library=LIBRARY, **variables):
    """Runs `make install` or `make uninstall` with a library that is built already."""
    settings = {"LIBRARY": library, "LDCONFIG": "true"} | variables
    words = [f"{name}={value}" for name, value in settings.items()]
    run("make", target, f"--old-file={library}", *words, cwd=ROOT, env={"MAKEFLAGS": ""})


@dataclass
class Installation:
    prefix: Path

    @classmethod
    def create(cls, prefix, library=LIBRARY):
        make("install", library, PREFIX=prefix, LIBDIR=prefix / "lib", DESTDIR="")
        return cls(prefix)

    @property
    def libdir(self):
        return self.prefix / "lib"

    def pkg_config(self, *options):
        environment = {"PKG_CONFIG_PATH": self.libdir / "pkgconfig"}
        return shlex.split(run("pkg-config", *options, "nigh", env=environment))

    def build(self, name, *arguments, compiler=C11, link=True):
        """Compiles a program into the tree, and returns its path."""
        program = self.prefix / name
        flags = self.pkg_config("--cflags", *(["--libs"] if link else []))
        rpath = f"-Wl,-rpath,{self.libdir}"
        run(*compiler, *WARNINGS, "-g", "-O1", "-o", program, *arguments, *flags, rpath, timeout=90)
        return program
