"""The ctypes mirror against nigh.h, as the C compiler reads it."""

import ctypes
import re
import sys

import pytest

import nigh
from nigh import _abi, _peripheral_abi, _session_abi, _share_abi
from support import LIBRARY, ROOT, run

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/nigh.h").read_text(), flags=re.DOTALL)
STRUCTS = [
    each
    for module in (_abi, _peripheral_abi, _session_abi, _share_abi)
    for each in (*vars(module).values(), *module.EVENT_BODIES.values())
    if isinstance(each, type) and issubclass(each, ctypes.Structure)
]
ENUMS = {
    "ERR": nigh.Status,
    "STRATEGY": nigh.Strategy,
    "MEDIUM": nigh.Medium,
    "CIPHER": nigh.Cipher,
    "PAYLOAD": nigh.PayloadKind,
    "REASON": nigh.Reason,
    "LOG": _abi.LogLevel,
    "EVENT": [*_abi.EventType, *_peripheral_abi.EventType],
    "EVENT_SESSION": _session_abi.EventType,
    "PEER_STATE": nigh.PeerState,
    "SEND": nigh.SendMode,
    "EVENT_SHARE": _share_abi.EventType,
    "DEVICE": nigh.DeviceType,
    "ITEM": nigh.ItemKind,
    "OUTCOME": nigh.ShareOutcome,
    "REFUSAL": nigh.Refusal,
    "PROPERTY": nigh.CharacteristicProperties,
    "PERMISSION": nigh.AttributePermissions,
    "ADVERTISEMENT_FIELD": nigh.AdvertisementField,
    "ADVERTISEMENT_CHANGE": nigh.AdvertisementChange,
    "PERIPHERAL_STATE": nigh.PeripheralState,
    "AUTHORIZATION": nigh.PeripheralAuthorization,
    "ATT": nigh.ATTError,
    "LATENCY": nigh.ConnectionLatency,
}


def evaluate(expressions, directory):
    """The value of each C expression."""
    lines = "".join(f'printf("%lld\\n", (long long)({each}));\n' for each in expressions)
    source = f"#include <stdio.h>\n#include <nigh.h>\nint main(void) {{\n{lines}}}"
    run("cc", "-I", ROOT / "include", "-o", directory / "probe", "-xc", "-", input=source)
    return dict(zip(expressions, map(int, run(directory / "probe").split()), strict=True))


def describe(c_type, mirror):
    """C expressions for a type's size and sign, with the values that its mirror implies."""
    facts = {f"sizeof({c_type})": ctypes.sizeof(mirror)}
    is_integer = getattr(mirror, "_type_", None) in list("bBhHiIlLqQ")
    if is_integer:
        facts[f"({c_type})-1 < ({c_type})1"] = int(mirror(-1).value < 0)
    if not issubclass(mirror, ctypes.Union | ctypes.Array):
        pointer_class = "__builtin_classify_type((void *)0)"
        facts[f"__builtin_classify_type(({c_type})0) == {pointer_class}"] = int(not is_integer)
    return facts


def test_structs_have_the_layout_of_the_header(tmp_path):
    declared = dict(re.findall(r"typedef struct (\w+) \{(.*?)\n\} \w+;", HEADER, re.DOTALL))
    assert declared.keys() == {struct.__name__ for struct in STRUCTS}
    facts = {}
    for struct in STRUCTS:
        name = struct.__name__
        facts[f"sizeof({name})"] = ctypes.sizeof(struct)
        members = re.findall(r"^    (?! ).*?(\w+)(?:\[\d+\])?;", declared[name], re.MULTILINE)
        assert members == [field.rstrip("_") for field, _ in struct._fields_]
        for member, (field, mirror) in zip(members, struct._fields_, strict=True):
            facts[f"offsetof({name}, {member})"] = getattr(struct, field).offset
            facts |= describe(f"__typeof__((({name} *)0)->{member})", mirror)
    assert evaluate(facts, tmp_path) == facts


def test_every_union_has_a_name():
    """Swift's runtime takes two nameless unions called `as` for one type, of one size."""
    names = re.findall(r"\bunion (\w*) ?\{", HEADER)
    assert names
    assert all(names)


def test_constants_are_those_of_the_header(tmp_path):
    ours = {f"NIGH_{name}": getattr(nigh, name) for name in nigh.__all__ if "LIMIT_" in name}
    for prefix, members in ENUMS.items():
        ours |= {f"NIGH_{prefix}_{member.name}": member.value for member in members}
    ours["NIGH_SIGNAL_UNKNOWN"] = _abi.SIGNAL_UNKNOWN
    ours["NIGH_PERMISSION_NONE"] = _peripheral_abi.PERMISSION_NONE
    ours["NIGH_SHARE_OFFER_FIRST"] = _share_abi.OFFER_FIRST
    ours["NIGH_OK"] = ours.pop("NIGH_ERR_OK")
    assert evaluate(re.findall(r"(NIGH_\w+) = ", HEADER), tmp_path) == ours


def test_prototypes_are_those_of_the_header(tmp_path):
    declared = re.findall(r"^(?!typedef)(\w[\w *]*?)(nigh_\w+)\((.*?)\);", HEADER, re.M | re.S)
    assert {name for _, name, _ in declared} == _abi.PROTOTYPES.keys()
    facts = []
    for result, name, parameters in declared:
        types = [re.sub(r"\w+$", "", each).strip() for each in parameters.split(",")]
        c_types = [result.strip(), *filter(None, types)]
        for c_type, mirror in zip(c_types, _abi.PROTOTYPES[name], strict=True):
            assert (c_type == "void") == (mirror is None), name
            facts += [(name, *fact) for fact in describe(c_type, mirror).items()] if mirror else []
    values = evaluate(list({expression for _, expression, _ in facts}), tmp_path)
    assert [fact for fact in facts if values[fact[1]] != fact[2]] == []


def test_the_version_is_that_of_the_header():
    assert nigh.version() == ".".join(re.findall(r"#define NIGH_VERSION_\w+ (\d+)", HEADER))


def test_values_from_a_newer_library_are_kept():
    assert nigh.Reason(99) == 99
    result = nigh.Sent(nigh.Peer(1), 1, nigh.PayloadKind(9), nigh.Status(99), 0, "novel")
    assert (type(result.error), result.error.status) == (nigh.NighError, 99)


def test_importing_loads_only_the_standard_library():
    source = (
        "import sys; old = set(sys.modules); from nigh import *; print(*set(sys.modules) - old)"
    )
    loaded = {name.partition(".")[0] for name in run(sys.executable, "-c", source).split()}
    assert loaded - sys.stdlib_module_names == {"nigh"}
    assert "asyncio" not in loaded


def test_the_peripheral_loads_when_it_is_first_named():
    source = """if True:
        import sys, nigh
        print("nigh._gatt" in sys.modules, hasattr(nigh, "absent"), "Central" in dir(nigh))
        from nigh import *
        print(set(nigh.__all__) <= set(globals()))
    """
    assert run(sys.executable, "-c", source).split() == ["False", "False", "True", "True"]


@pytest.mark.parametrize("library", ["/nonexistent/libnigh.so.0", "libm.so.6"])
def test_a_library_that_will_not_load_is_named_with_the_remedy(spawn, library):
    process = spawn(sys.executable, "-m", "nigh", "demo", env={"NIGH_LIBRARY": library})
    process.finish(1)
    [complaint] = process.errors
    assert library in complaint
    assert "Set NIGH_LIBRARY" in complaint


def test_the_system_library_is_the_last_resort(tmp_path):
    (tmp_path / "libnigh.so.0").symlink_to(LIBRARY)
    environment = {"NIGH_LIBRARY": "", "LD_LIBRARY_PATH": tmp_path}
    printed = run(sys.executable, "-m", "nigh", "--version", env=environment)
    assert printed == f"nigh {nigh.version()}\n"
