"""The programs in docs/python.md."""

import re
import sys

from support import ROOT


def test_the_two_programs_work_together(network, tmp_path):
    manual = (ROOT / "docs/python.md").read_text()
    blocking, asynchronous, *_ = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "photo.jpg").write_bytes(b"pixels")
    (inbox := tmp_path / "inbox").mkdir()
    host = network.host()
    receiver = host.spawn(sys.executable, "-uc", blocking, cwd=inbox)
    receiver.write_line("y")
    host.spawn(sys.executable, "-c", asynchronous, cwd=tmp_path).finish()
    receiver.expect("saved .*photo.jpg")
    assert (inbox / "photo.jpg").read_bytes() == b"pixels"
