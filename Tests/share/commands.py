"""The `nigh` command in Quick Share, and what it prints."""

import json
import sys


class Commands:
    """Starts `nigh --json` on test hosts, with a home directory of the test's own."""

    def __init__(self, home):
        self._environment = {"HOME": home, "XDG_STATE_HOME": home / "state"}

    def start(self, host, verb, *arguments, prefix=(), **options):
        words = [*prefix, sys.executable, "-m", "nigh", verb, "--json", *arguments]
        return host.spawn(*words, env=self._environment, **options)

    def receive(self, host, inbox, *arguments, **options):
        return self.start(host, "receive", "--yes", "--dir", inbox, *arguments, **options)

    def send(self, host, *arguments, **options):
        return self.start(host, "send", "--yes", *arguments, **options)


def events(process, kind):
    return [event for event in map(json.loads, list(process.lines)) if event["event"] == kind]


def tree(directory):
    """The content of every file beneath a directory, hidden ones too, by relative path."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}
