"""The central's side of cases.c."""

import pytest

from support import wait_until
from support.bluetooth import AttError


def test_a_c_program_uses_the_whole_api(rig, spawn, programs, tmp_path):
    central = rig.bumble()
    program = spawn(programs / "cases", "tour", cwd=tmp_path)
    program.expect(f"address {rig.adapters[0].address} {int(rig.version == '5.82')}")

    program.expect("read and write")
    central.connect(rig.adapters[0].address, mtu=50).discover("ab00")
    assert [central.read("ab01"), central.read("ab01")] == [b"whole", b"part"]
    with pytest.raises(AttError, match="0x81"):
        central.write("ab01", b"value")
    with pytest.raises(AttError, match="0x02"):
        central.read("ab02")
    found = {each.type.to_hex_str(): each for each in central.descriptors("ab01")}
    assert central.read(found["2901"]) == b"label"
    central.write(found["AB0D"], b"setting")
    program.expect(f"central {central.address}")

    updates = central.subscribe("ab01")
    program.expect("cut to 47")
    assert wait_until(lambda: updates, "the update") == [bytes(47)]
    central.unsubscribe("ab01")

    channel, received = central.open_channel(int(program.expect(r"psm (\d+)")[1]), mtu=100)
    rig.call(channel.write, b"echo")
    assert wait_until(lambda: received, "the echo") == [b"echo"]

    program.expect("read in vain")
    with pytest.raises(AttError):
        central.read("ab01")
    program.finish()
    assert program.errors == ["passed"]
