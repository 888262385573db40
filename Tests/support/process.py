"""Child processes that are read with deadlines and never outlive their test."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import threading
import time

from .waiting import PATIENCE_S

_LINES_SHOWN = 60


def _environment(additions):
    return os.environ | {name: str(value) for name, value in (additions or {}).items()}


def run(*command, env=None, cwd=None, input="", timeout=PATIENCE_S):
    """Runs a command that must succeed, and returns its stdout. `env` adds to the environment."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        env=_environment(env),
        cwd=cwd,
        input=input,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        check=False,
    )
    if result.returncode != 0:
        raise AssertionError(
            f"{shlex.join(words)} exited with {result.returncode}\n{result.stdout}{result.stderr}"
        )
    return result.stdout


class Process:
    """A running command. `lines` and `errors` hold its stdout and stderr so far.

    `read_line`, `expect` and `expect_json` share one position in stdout, and move it on.
    """

    def __init__(self, *command, env=None, cwd=None, stdin=subprocess.PIPE):
        words = [str(word) for word in command]
        self.name = shlex.join(words)
        self.lines = []
        self.errors = []
        self._position = 0
        self._changed = threading.Condition()
        # The child dies with a killed test run. The kernel ties that to the starting thread.
        if threading.current_thread() is threading.main_thread():
            words = ["setpriv", "--pdeathsig", "KILL", "--", *words]
        self._child = subprocess.Popen(
            words,
            env=_environment(env),
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self.pid = self._child.pid
        self._readers = [
            threading.Thread(target=self._collect, args=pair, daemon=True)
            for pair in ((self._child.stdout, self.lines), (self._child.stderr, self.errors))
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def __str__(self):
        shown = [f"  out| {line}" for line in self.lines[-_LINES_SHOWN:]]
        shown += [f"  err| {line}" for line in self.errors[-_LINES_SHOWN:]]
        return "\n".join([f"{self.name} (exit status {self._child.poll()})", *shown])

    @property
    def running(self):
        return self._child.poll() is None

    def write_line(self, line):
        self._child.stdin.write(f"{line}\n".encode())
        self._child.stdin.flush()

    def close_stdin(self):
        if self._child.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._child.stdin.close()

    def read_line(self, timeout=PATIENCE_S):
        return self._next(lambda line: line, "a line", timeout)

    def expect(self, pattern, timeout=PATIENCE_S):
        """Skips to the next line in which the regular expression is found; returns the match."""
        return self._next(re.compile(pattern).search, f"/{pattern}/", timeout)

    def expect_json(self, timeout=PATIENCE_S, **fields):
        """Skips to the next line whose JSON object has these fields; returns the object."""

        def matching(line):
            value = json.loads(line)
            return value if fields.items() <= value.items() else None

        return self._next(matching, f"an object with {fields}", timeout)

    def signal(self, number):
        self._child.send_signal(number)

    def wait(self, timeout=PATIENCE_S):
        """Returns the exit status, once the process has ended and its output is read."""
        try:
            status = self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after {timeout} s: {self}") from None
        for reader in self._readers:
            reader.join(timeout)
        return status

    def finish(self, status=0, timeout=PATIENCE_S):
        """Waits for the end, and fails with the output unless the exit status is `status`."""
        if self.wait(timeout) != status:
            raise AssertionError(f"expected exit status {status}: {self}")

    def kill(self):
        """Ends the process and its children at once."""
        # Once the process is reaped and its pipes are closed, its id may be another's.
        if self.running or any(reader.is_alive() for reader in self._readers):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.close_stdin()
        self.wait()

    def _collect(self, pipe, lines):
        with pipe:
            for line in pipe:
                with self._changed:
                    lines.append(line.decode(errors="replace").removesuffix("\n"))
                    self._changed.notify_all()

    def _next(self, select, what, timeout):
        deadline = time.monotonic() + timeout
        with self._changed:
            while True:
                has_ended = not self._readers[0].is_alive()
                while self._position < len(self.lines):
                    self._position += 1
                    if (value := select(self.lines[self._position - 1])) is not None:
                        return value
                if has_ended:
                    break
                if time.monotonic() > deadline:
                    raise AssertionError(f"waited {timeout} s for {what} from {self}")
                self._changed.wait(0.05)
        self._readers[1].join(1)
        raise AssertionError(f"output ended before {what}: {self}")


class Processes:
    """Owns processes: `close` ends them, and prints their output for a failure's report."""

    def __init__(self):
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def spawn(self, *command, **options):
        self._started.append(Process(*command, **options))
        return self._started[-1]

    def close(self):
        while self._started:
            process = self._started.pop()
            process.kill()
            print(process)
