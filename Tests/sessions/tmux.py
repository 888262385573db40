"""Real terminals, in a tmux server that belongs to one test."""

import re
import shlex

from support import Process, run, wait_until

_ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TMUX": "", "SHELL": "/bin/sh"}


class Tmux:
    def __init__(self, directory):
        self._socket = directory / "tmux"
        self._words = ("tmux", "-f", "/dev/null", "-S", self._socket)
        self._server = Process(*self._words, "-D", env=_ENVIRONMENT)
        wait_until(self._socket.exists, "tmux")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.kill()

    def run(self, *arguments):
        return run(*self._words, *arguments, env=_ENVIRONMENT)

    def open(self, title, command, cwd):
        """Afterwards the pane shows the exit status, and whether the terminal is as it was."""
        script = (
            f'before=$(stty -g); {shlex.join(map(str, command))}; echo "status $?"; '
            '[ "$before" = "$(stty -g)" ] && echo restored; exec cat'
        )
        self.run("new-session", "-d", "-s", title, "-x", 80, "-y", 24, "-c", cwd, script)
        return Pane(self, title)


class Pane:
    def __init__(self, tmux, title):
        self._tmux, self._target = tmux, f"{title}:"

    @property
    def text(self):
        """The scrollback and the screen, with wrapped lines joined."""
        captured = self._tmux.run("capture-pane", "-p", "-J", "-S", "-", "-t", self._target)
        return "\n".join(line.rstrip() for line in captured.splitlines()).rstrip()

    @property
    def rows(self):
        """The same as they stand, wrapped or not."""
        return self._tmux.run("capture-pane", "-p", "-S", "-", "-t", self._target)

    def query(self, variables):
        return self._tmux.run("display-message", "-p", "-t", self._target, variables).strip()

    def see(self, pattern, count=1):
        """Waits until the pattern shows `count` times, and returns the last match."""

        def shown():
            return list(re.finditer(pattern, self.text, re.MULTILINE))[count - 1 :]

        try:
            return wait_until(shown, f"/{pattern}/")[-1]
        except AssertionError as error:
            raise AssertionError(f"{error} in:\n{self.text}") from None

    def press(self, *keys):
        self._tmux.run("send-keys", "-t", self._target, *keys)

    def type(self, text):
        self.press("-l", "--", text)

    def enter(self, line):
        self.type(line)
        self.press("Enter")

    def close(self):
        self._tmux.run("kill-pane", "-t", self._target)
