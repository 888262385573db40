"""Fast advertisements, which carry the endpoint in a legacy packet and name no service."""

import pytest

import nigh

from . import wire
from .meeting import exchange, meet
from .party import GATT, Party
from .phone import Advertiser

LONGEST = bytes(range(17))


def hear(central, is_wanted):
    """The first service data that is wanted."""

    def find(reports):
        heard = (wire.service_data(each) for each in reports if each.is_legacy)
        return next((data for data in heard if data and is_wanted(data)), None)

    return central.listen(find)


def test_the_longest_one_and_its_goodbye_have_the_expected_bytes(rig):
    host, central = Party(rig, fast_advertisements=True).advertise(LONGEST), rig.bumble()
    data = hear(central, bool)
    assert data == wire.fast_advertisement(host.endpoint, LONGEST, token=data[-2:])
    host.manager.stop_advertising()
    assert hear(central, lambda each: each[0] == 0x11) == wire.goodbye(data)


@pytest.mark.long
@pytest.mark.parametrize("cause", ["long info", "flags"])
def test_what_does_not_fit_goes_in_the_regular_form(rig, cause):
    rig.adapters[0].set("Discoverable", cause == "flags")
    info = LONGEST + b"x" * (cause == "long info")
    host = Party(rig, fast_advertisements=True).advertise(info)
    assert Party(rig, 1).discover().find(host.endpoint).info == info
    assert host.seen(nigh.MediumError) == []


@pytest.mark.long
def test_only_a_discoverer_that_asks_for_them_takes_them(rig, guest):
    eager = Party(rig, 1, fast_advertisements=True).discover()
    phone = Advertiser(rig)
    phone.broadcast(wire.fast_advertisement("PHON", b"phone"))
    peer = eager.find("PHON")
    assert peer.info == b"phone" and phone.reads == []
    eager.manager.request(peer, "guest")
    exchange(eager, meet(eager, phone.accept_weave(), "server", GATT))
    assert guest.seen(nigh.PeerFound) == []


@pytest.mark.long
def test_the_right_one_of_two_services_on_an_adapter_is_dialled(rig):
    Party(rig, service="com.example.other").advertise()
    host = Party(rig, fast_advertisements=True).advertise()
    guest = Party(rig, 1, fast_advertisements=True).discover()
    connected, _ = guest.connect(host)
    guest.tell(host, connected.peer)
