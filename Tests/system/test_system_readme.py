"""The README's first program and command work as printed."""

import re
import shlex
import sys

from support import ROOT


def test_the_first_program_receives_from_the_first_command(network, scratch, inbox):
    readme = (ROOT / "README.md").read_text()
    program = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    command = shlex.split(re.search(r"^nigh send .*", readme, re.MULTILINE)[0])
    (scratch / command[-1]).write_bytes(b"a photo")

    here, there = network.pair()
    receiver = there.spawn(sys.executable, "-u", "-c", program, cwd=inbox)
    sender = here.spawn(sys.executable, "-m", *command, "--json", cwd=scratch)
    assert receiver.expect(r".* show (\d+)\?")[1] == sender.expect_json(event="verify")["code"]
    receiver.write_line("y")
    sender.write_line("y")

    receiver.expect("saved .*")
    sender.finish()
    assert (inbox / command[-1]).read_bytes() == b"a photo"
