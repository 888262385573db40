"""Reads and writes. The tests share one manager and two centrals, with MTUs of 23 and 517."""

import threading

import pytest

import nigh
from nigh import ATTError, GATTCharacteristic, GATTService
from nigh import CharacteristicProperties as Can
from support.bluetooth import AttError

from .application import COMMANDS, DYNAMIC, FIXED, RELIABLE, Application, pattern, sample_service


@pytest.fixture(scope="module")
def shared(shared_rig):
    app = Application(shared_rig).ready()
    app.publish(sample_service())
    app.publish(GATTService(0xA000, [GATTCharacteristic(0xA001, Can.READ, pattern(512))]))
    return app, app.connect(), app.connect(mtu=517)


@pytest.fixture
def app(shared):
    yield shared[0]
    assert shared[0].take(nigh.ATTRequest) == []


@pytest.fixture
def narrow(shared):
    return shared[1]


@pytest.fixture
def wide(shared):
    return shared[2]


@pytest.fixture
def att(shared):
    from bumble import att

    return att


def test_each_request_names_its_central_and_is_answered_in_any_order(app, narrow, wide):
    outcomes = narrow.start_read(DYNAMIC), wide.start_read(DYNAMIC)
    requests = [app.expect(nigh.ReadRequest), app.expect(nigh.ReadRequest)]
    lengths = {each.central.address: each.central.maximum_update_value_length for each in requests}
    assert lengths == {narrow.address: 20, wide.address: 512}
    for request in reversed(requests):
        assert (request.characteristic.uuid, request.offset) == (DYNAMIC, 0)
        assert app.manager.respond(request, value=request.central.address.encode())
    assert [outcome().decode() for outcome in outcomes] == [narrow.address, wide.address]
    assert not app.manager.respond(requests[0], value=b"again")


def test_any_thread_may_respond(app, narrow):
    reading = narrow.start_read(DYNAMIC)
    arguments = app.expect(nigh.ReadRequest), ATTError.SUCCESS, b"later"
    threading.Thread(target=app.manager.respond, args=arguments).start()
    assert reading() == b"later"


@pytest.mark.parametrize(("length", "offsets"), [(0, [0]), (22, [0, 22]), (50, [0, 22, 44])])
def test_a_long_read_comes_as_requests_with_offsets(app, narrow, length, offsets):
    reading = narrow.start_read(DYNAMIC)
    for offset in offsets:
        request = app.expect(nigh.ReadRequest, offset=offset)
        if offset == 22:
            app.manager.respond(request, value=pattern(length)[offset:])
        else:
            app.manager.respond_with_whole_value(request, pattern(length))
    assert reading() == pattern(length)


def test_a_fixed_value_of_the_greatest_length_is_read_unasked(app, narrow, wide):
    for central in (narrow, wide):
        central.discover("A000")
        assert central.read("A001") == pattern(512)


def test_an_offset_past_the_end_is_an_error(app, narrow, att):
    def read_from(uuid, offset):
        handle = narrow.attribute(uuid).handle
        return narrow.start_request(att.ATT_Read_Blob_Request(handle, offset))

    assert read_from(FIXED, 2)().part_attribute_value == b"xed"
    assert read_from(FIXED, 5)().part_attribute_value == b""
    for offset in (6, 0xFFFF):
        with pytest.raises(AttError, match="0x07"):
            read_from(FIXED, offset)()
    reading = read_from(DYNAMIC, 4)
    app.manager.respond_with_whole_value(app.expect(nigh.ReadRequest, offset=4), b"abc")
    with pytest.raises(AttError, match="0x07"):
        reading()


def test_an_answer_that_is_too_long_is_refused_and_can_be_mended(app, wide):
    reading = wide.start_read(DYNAMIC)
    request = app.expect(nigh.ReadRequest)
    with pytest.raises(nigh.TooLargeError):
        app.manager.respond(request, value=bytes(513))
    app.manager.respond(request, value=pattern(512))
    assert reading() == pattern(512)


def refuse(app, central, is_write, code):
    """What the central gets for an answer with this code, and whether nigh owned up to less."""
    outcome = central.start_write(DYNAMIC, b"x") if is_write else central.start_read(DYNAMIC)
    request, is_reported = app.expect(nigh.ATTRequest), False
    try:
        app.manager.respond(request, code)
    except nigh.UnsupportedError:
        is_reported = True
    with pytest.raises(AttError) as error:
        outcome()
    return error.value.code, is_reported


@pytest.mark.parametrize("is_write", [False, True])
def test_the_usual_errors_reach_the_central(app, narrow, is_write):
    for code in (0x03 if is_write else 0x02, 0x06, 0x07, 0x08, 0x0D, 0x0E, 0x80, 0x9F):
        assert refuse(app, narrow, is_write, code) == (code, False)


@pytest.mark.parametrize(
    "codes",
    [
        pytest.param([0x01, 0x02, 0x03, 0x05, 0xA0, 0xFD, 0xFE, 0xFF], id="some"),
        pytest.param(range(1, 256), id="all", marks=pytest.mark.long),
    ],
)
def test_an_error_arrives_as_given_or_the_application_is_told(app, narrow, codes):
    for code in codes:
        for is_write in (False, True):
            assert refuse(app, narrow, is_write, code) in [(code, False), (0x0E, True)], hex(code)


@pytest.mark.parametrize("length", [0, 20, 21, 508])
def test_a_write_arrives_whole_and_waits_for_its_answer(app, narrow, length):
    writing = narrow.start_write(DYNAMIC, pattern(length))
    request = app.expect(nigh.WriteRequest)
    assert (request.value, request.offset, request.needs_response) == (pattern(length), 0, True)
    assert request.central.address == narrow.address
    with pytest.raises(TimeoutError):
        writing(timeout=0)
    app.manager.respond(request)
    writing()


def test_a_long_write_can_be_refused(app, narrow):
    writing = narrow.start_write(DYNAMIC, pattern(100))
    app.manager.respond(app.expect(nigh.WriteRequest), 0x85)
    with pytest.raises(AttError, match="0x85"):
        writing()


@pytest.mark.parametrize("count", [50, pytest.param(1200, marks=pytest.mark.long)])
def test_writes_without_response_arrive_in_order_and_need_no_answer(app, narrow, count):
    values = [b"%d" % number for number in range(count)]
    requests = []
    # bluetoothd has no way to slow a central, and the bus limits its calls in flight.
    for start in range(0, count, 100):
        batch = values[start : start + 100]
        for value in batch:
            narrow.write(COMMANDS, value, response=False)
        requests += [app.expect(nigh.WriteRequest) for _ in batch]
    assert [request.value for request in requests] == values
    assert {(r.central.address, r.needs_response) for r in requests} == {(narrow.address, False)}


def prepare(central, att, *parts):
    for uuid, offset, value in parts:
        handle = central.attribute(uuid).handle
        central.start_request(att.ATT_Prepare_Write_Request(handle, offset, value))()


BATCH = (DYNAMIC, 0, b"one"), (RELIABLE, 0, b"two"), (DYNAMIC, 10, b"three")


def test_a_batch_arrives_in_order_with_its_offsets(app, narrow, att):
    prepare(narrow, att, *BATCH)
    assert app.take(nigh.WriteRequest) == []
    executing = narrow.start_request(att.ATT_Execute_Write_Request(1))
    for part in BATCH:
        request = app.expect(nigh.WriteRequest)
        assert (request.characteristic.uuid, request.offset, request.value) == part
        assert request.central.address == narrow.address
        app.manager.respond(request)
    executing()


def test_an_error_ends_a_batch_and_a_cancelled_one_never_arrives(app, narrow, att):
    prepare(narrow, att, *BATCH)
    executing = narrow.start_request(att.ATT_Execute_Write_Request(1))
    app.manager.respond(app.expect(nigh.WriteRequest, value=b"one"), 0x81)
    with pytest.raises(AttError, match="0x81"):
        executing()
    prepare(narrow, att, *BATCH)
    narrow.start_request(att.ATT_Execute_Write_Request(0))()
    assert narrow.read(FIXED) == b"fixed"


@pytest.mark.quick_on("5.66")
def test_a_request_that_is_never_answered_fails_and_blocks_nothing(app, narrow, wide):
    forgotten = narrow.start_read(DYNAMIC)
    request = app.expect(nigh.ReadRequest)
    reading = wide.start_read(DYNAMIC)
    app.manager.respond(app.expect(nigh.ReadRequest), value=b"meanwhile")
    assert reading() == b"meanwhile"
    with pytest.raises(AttError, match="0x0e"):
        forgotten()
    assert not app.manager.respond(request, value=b"too late")
    assert narrow.read(FIXED) == b"fixed"
