"""`nigh chat` between hosts that share no network."""

import sys

import pytest

PATIENCE_S = 90


@pytest.mark.parametrize(
    ("medium", "count"),
    [
        pytest.param("ble", 2, marks=pytest.mark.quick_on("5.82")),
        pytest.param("ble", 3, marks=pytest.mark.long),
        pytest.param("ble-gatt", 2, marks=pytest.mark.long),
        pytest.param("classic", 2, marks=pytest.mark.long),
    ],
)
def test_peers_chat_over_bluetooth(rig, network, tmp_path, medium, count):
    chats = {}
    for name, adapter in zip(("Alice", "Bob", "Carol")[:count], rig.adapters, strict=False):
        words = [sys.executable, "-m", "nigh", "chat", "--yes", "--json", "--name", name]
        words += ["--medium", medium, "--adapter", adapter.name]
        chats[name] = network.host().spawn(*words, env={"XDG_STATE_HOME": tmp_path / name})
    for name, chat in chats.items():
        joined = [chat.expect_json(PATIENCE_S, event="joined") for _ in range(count - 1)]
        assert {each["name"] for each in joined} == chats.keys() - {name}
        # GATT stands in for an L2CAP call that fails, as one can when calls cross.
        allowed = {medium, "ble-gatt"} if medium == "ble" else {medium}
        assert {each["medium"] for each in joined} <= allowed
    for name, speaker in chats.items():
        speaker.write_line(f"h\u00e9llo from {name}")
        for listener in chats.values():
            if listener is not speaker:
                listener.expect_json(event="message", name=name, text=f"h\u00e9llo from {name}")
    for name in list(chats):
        leaver = chats.pop(name)
        leaver.close_stdin()
        leaver.finish()
        for chat in chats.values():
            chat.expect_json(event="left", name=name, reason="left")
