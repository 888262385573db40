"""Runs `nigh doctor`, and reads what it found."""

import json
import sys

# Root without its capabilities has only an ordinary user's powers over the network.
POWERLESS = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
DOCTOR = (sys.executable, "-m", "nigh", "doctor")


class Diagnosis:
    """Of a run with --json, which must end with this exit status."""

    def __init__(self, process, status):
        process.finish(status)
        assert process.errors == []
        *self.checks, summary = map(json.loads, process.lines)
        statuses = [each["status"] for each in self.checks]
        assert summary == {
            "event": "summary",
            "failed": statuses.count("failed"),
            "warnings": statuses.count("warning"),
            "unknown": statuses.count("unknown"),
        }

    def all(self, check, **fields):
        wanted = {"event": "check", "check": check, **fields}.items()
        return [each for each in self.checks if wanted <= each.items()]

    def one(self, check, **fields):
        found = self.all(check, **fields)
        assert len(found) == 1, f"{len(found)} of {check} with {fields} in {self.checks}"
        return found[0]

    def advice(self, check, **fields):
        """Its message and its fix, as one text."""
        found = self.one(check, **fields)
        return " -> ".join([found["message"], *found["fix"]])
