"""Adding and removing services, and the tree that a central discovers."""

import uuid

import pytest

import nigh
from nigh import AttributePermissions as May
from nigh import CharacteristicProperties as Can
from nigh import GATTCharacteristic, GATTDescriptor, GATTService
from support import wait_until
from support.bluetooth import AttError

from .application import FIXED, NOTIFIED, Application, sample_service

LONG = "6e696768-1234-4000-8000-0123456789ab"


def simple(number, **options):
    return GATTService(
        number, [GATTCharacteristic(number + 1, Can.READ, b"%x" % number)], **options
    )


def text(attribute_uuid):
    """A UUID of Bumble's, in its shortest form."""
    long = str(uuid.UUID(bytes=attribute_uuid.uuid_128_bytes[::-1]))
    return long[:8].removeprefix("0000") if long.endswith("00805f9b34fb") else long


def published(central):
    """The primary services with 16-bit UUIDs from 0xA000 on. BlueZ's own have lower ones."""
    return sorted(name for each in central.services() if (name := text(each.uuid))[0] == "a")


def included(rig, central, service):
    return rig.run(central.peer.discover_included_services(service))


def test_uuids_work_in_every_size_and_spelling(app):
    spellings = {
        "a001": 0xA001,
        "a002": "0XA002",
        "a003": "a003",
        "a004": "0000A004-0000-1000-8000-00805F9B34FB",
        "1234a005": "0x1234A005",
        "1234a006": 0x1234A006,
        LONG: LONG.replace("-", "").upper(),
        LONG[:-1] + "c": "0x" + LONG.replace("-", "")[:-1] + "c",
        LONG[:-1] + "d": uuid.UUID(LONG[:-1] + "d"),
    }
    characteristics = [GATTCharacteristic(v, Can.READ, k.encode()) for k, v in spellings.items()]
    app.publish(GATTService("0x1234ABCD", characteristics))
    central = app.connect(service=None, mtu=100)
    (service,) = (each for each in central.services() if text(each.uuid) == "1234abcd")
    central.learn(service)
    found = [(text(each.uuid), central.read(each).decode()) for each in service.characteristics]
    assert found == [(name, name) for name in spellings]


def test_a_central_sees_the_properties_as_they_were_given(app):
    bits = [0x01 | 0x02, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x02 | 0x04 | 0x08 | 0x10 | 0x20]
    characteristics = [GATTCharacteristic(0xA001 + n, Can(each)) for n, each in enumerate(bits)]
    app.publish(GATTService(0xA000, characteristics))
    central = app.connect("A000")
    assert [central.attribute(each.uuid).properties for each in characteristics] == bits


def test_a_property_without_its_permission_is_refused_unasked(app):
    locked = GATTCharacteristic(0xA001, Can.READ | Can.WRITE, permissions=May.WRITEABLE)
    frozen = GATTCharacteristic(0xA002, Can.READ | Can.WRITE, permissions=May.READABLE)
    app.publish(GATTService(0xA000, [locked, frozen]))
    central = app.connect("A000")
    with pytest.raises(AttError, match="0x02"):
        central.read("A001")
    with pytest.raises(AttError, match="0x03"):
        central.write("A002", b"x")
    assert app.take(nigh.ATTRequest) == []


def test_descriptors_are_fixed_or_answered_by_the_application(app):
    label = GATTDescriptor(0x2901, "Température")
    setting = GATTDescriptor(LONG, permissions=May.READABLE | May.WRITEABLE)
    characteristic = GATTCharacteristic(0xA001, Can.NOTIFY, descriptors=[label, setting])
    app.publish(GATTService(0xA000, [characteristic]))
    central = app.connect("A000")
    found = {text(each.type): each for each in central.descriptors("A001")}
    assert found.keys() == {"2901", "2902", LONG}
    assert central.read(found["2901"]).decode() == "Température"
    with pytest.raises(AttError, match="0x03"):
        central.write(found["2901"], b"x")

    writing = central.start_write(found[LONG], b"new")
    request = app.expect(nigh.WriteRequest, descriptor=setting, characteristic=characteristic)
    assert (request.value, request.central.address) == (b"new", central.address)
    app.manager.respond(request)
    writing()
    reading = central.start_read(found[LONG])
    app.manager.respond(app.expect(nigh.ReadRequest, descriptor=setting), value=b"kept")
    assert reading() == b"kept"


def test_included_services_come_first_and_go_last(rig, app):
    secondary, shared = simple(0xA100, primary=False), simple(0xA200)
    outer = simple(0xA300, included=[secondary, shared])
    with pytest.raises(nigh.InvalidStateError, match=r"included.*\[0\]"):
        app.manager.add_service(outer)
    for service in (secondary, shared, outer):
        app.publish(service)
    with pytest.raises(nigh.InvalidStateError, match="A300"):
        app.manager.remove_service(secondary)

    central = app.connect(service=None)
    assert published(central) == ["a200", "a300"]
    inner = sorted(included(rig, central, central.discover("A300")), key=lambda s: text(s.uuid))
    assert [text(each.uuid) for each in inner] == ["a100", "a200"]
    central.learn(inner[0])
    assert central.read("A101") == b"a100"

    app.manager.remove_service(outer)
    app.manager.remove_service(secondary)
    wait_until(lambda: published(central) == ["a200"], "two services to go")


@pytest.mark.long
def test_a_later_inclusion_keeps_a_subscriber_or_reports_its_loss(rig, app):
    service = app.publish(GATTService(0xA100, sample_service().characteristics))
    central = app.connect("A100")
    updates, _ = app.subscribe(central)
    app.publish(simple(0xA300, included=[service]))
    central.discover("A100")
    assert central.read(FIXED) == b"fixed"
    (inner,) = included(rig, central, central.discover("A300"))
    assert inner.handle == central.discover("A100").handle
    # BlueZ may force nigh to publish it anew, but the application must then be told.
    if app.manager.update_value(service[NOTIFIED], b"still").recipients:
        wait_until(lambda: updates == [b"still"], "the update")
    else:
        app.expect(nigh.Unsubscribed)


def test_removing_touches_only_the_services_named_and_only_ones_own(rig, app):
    neighbour = Application(rig).ready()
    neighbour.publish(simple(0xA900))
    first, second, third = (app.publish(simple(number)) for number in (0xA100, 0xA200, 0xA300))
    central = app.connect("A200")
    assert published(central) == ["a100", "a200", "a300", "a900"]

    app.manager.remove_service(first)
    assert app.manager.services == [second, third]
    wait_until(lambda: published(central) == ["a200", "a300", "a900"], "one service to go")
    assert central.read("A201") == b"a200"
    with pytest.raises(nigh.NighError):
        app.manager.remove_service(first)

    app.manager.remove_all_services()
    wait_until(lambda: published(central) == ["a900"], "the others to go")
    app.publish(first)
    neighbour.manager.close()
    wait_until(lambda: published(central) == ["a100"], "the neighbour's to go")


@pytest.mark.long
def test_a_central_is_told_when_the_services_change(app):
    app.advertise()
    central = app.connect("1801")
    changes = central.subscribe("2A05")
    service = app.publish(simple(0xA100))
    wait_until(lambda: changes, "Service Changed")
    app.manager.remove_service(service)
    wait_until(lambda: len(changes) > 1, "Service Changed again")


@pytest.mark.long
def test_adding_and_removing_without_waiting_leaves_the_last_word(rig, app):
    for _ in range(10):
        app.manager.add_service(simple(0xA100))
        app.manager.remove_all_services()
    app.publish(simple(0xA200))
    central = app.connect("A200")
    wait_until(lambda: published(central) == ["a200"], "the others to go")
    assert len(app.take(nigh.ServiceAdded)) == 10


def holding(*arguments, **options):
    return GATTService(0xA000, [GATTCharacteristic(*arguments, **options)])


INVALID = [
    (lambda: GATTService("180"), "uuid"),
    (lambda: GATTService("18\x000D"), "uuid"),
    (lambda: holding("heart rate", Can.READ), "uuid"),
    (lambda: holding(0xA001, Can(0)), r"characteristics\[0\].properties"),
    (lambda: holding(0xA001, Can.READ | Can.WRITE, b"fixed"), r"characteristics\[0\].value"),
    (lambda: holding(0xA001, Can.READ, bytes(513)), "value.*512"),
    (lambda: holding(0xA001, Can.NOTIFY, descriptors=[GATTDescriptor(0x2902)]), "descriptors"),
]


def test_an_invalid_tree_is_refused_by_field_and_nothing_else_suffers(rig, app):
    before = rig.adapters[0].get("UUIDs")
    for make, field in INVALID:
        with pytest.raises(ValueError, match=f"(?i){field}"):
            app.manager.add_service(make())
    assert (app.manager.services, rig.adapters[0].get("UUIDs")) == ([], before)
    app.publish(simple(0xA100))


@pytest.mark.long
def test_a_large_service_is_published_whole_and_in_order(app):
    numbers = range(0xA001, 0xA001 + 300)
    app.publish(GATTService(0xA000, [GATTCharacteristic(n, Can.READ, b"%x" % n) for n in numbers]))
    central = app.connect(service=None, mtu=517)
    found = central.discover("A000").characteristics
    assert [text(each.uuid) for each in found] == [f"{n:x}" for n in numbers]
    assert central.read(found[-1]) == b"%x" % numbers[-1]
