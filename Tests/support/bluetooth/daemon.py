"""The VM's bluetoothd."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

from ..paths import RIG
from ..waiting import wait_until

_PROGRAM = "/usr/libexec/bluetooth/bluetoothd"
_CONFIGURATION = Path("/etc/bluetooth/main.conf")
_STOCK_CONFIGURATION = RIG / "main.conf"


class Daemon:
    def __init__(self, bus, adapters):
        self._bus, self._adapters = bus, adapters
        self.is_stock = True

    @property
    def is_running(self):
        return self._bus.ask_the_bus("NameHasOwner", "s", "org.bluez")

    @property
    def pid(self):
        return self._bus.ask_the_bus("GetConnectionUnixProcessID", "s", "org.bluez")

    def stop(self, number=signal.SIGTERM):
        if self.is_running:
            pid = self.pid
            os.kill(pid, number)
            os.kill(pid, signal.SIGCONT)
            wait_until(lambda: not Path(f"/proc/{pid}/exe").exists(), "bluetoothd to exit")
            wait_until(lambda: not self.is_running, "org.bluez to leave the bus")

    def kill(self):
        self.stop(signal.SIGKILL)

    def start(self, *arguments, configuration=None):
        """Returns once the adapters are powered. `configuration` is the text of main.conf."""
        if not _STOCK_CONFIGURATION.exists():
            _STOCK_CONFIGURATION.write_text(_CONFIGURATION.read_text())
        _CONFIGURATION.write_text(configuration or _STOCK_CONFIGURATION.read_text())
        self.is_stock = not arguments and not configuration
        always = shlex.split(os.environ.get("RIG_BLUETOOTHD_ARGS", ""))
        with open(RIG / "out/rig-logs/bluetoothd.log", "a") as log:
            command = ["setsid", "--fork", _PROGRAM, "--nodetach", *always, *arguments]
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=True)
        for adapter in self._adapters:
            if adapter.is_plugged:
                adapter.wait_until_ready()

    def restart(self, *arguments, configuration=None):
        self.stop()
        self.start(*arguments, configuration=configuration)
