"""Phones on the LAN that have no name, or have scanned the QR code."""

import contextlib
import sys

import pytest
from cryptography.exceptions import InvalidSignature

from interop.nearby import sharing
from interop.nearby.phone import Phone
from interop.nearby.sharing import Info, ScannedCode
from nigh import DeviceType, ShareOutcome, ShareText

from .laptop import Laptop


def send_to(laptop, info):
    """Finds a phone with that info and dials it. Returns its device, the phone and the PIN."""
    with laptop.advertising("PHON", info) as listener:
        laptop.share.start_discovery()
        device = laptop.find("PHON")
        laptop.share.send(device, ShareText("hello"))
        return device, *laptop.answer(listener)


def take_hello(phone):
    phone.pair()
    phone.await_introduction()
    phone.answer_with(sharing.ACCEPT)
    assert phone.collect() == ({}, ["hello"])
    phone.leave()


def expect_arrival(laptop, phone):
    take_hello(phone)
    laptop.finish(ShareOutcome.DONE)


def test_a_phone_with_17_bytes_of_info_is_listed_and_can_be_chosen(laptop):
    info = bytes(Info(None))
    assert len(info) == 17
    device, phone, verify = send_to(laptop, info)
    assert (device.name, device.device_type, device.qr_matched) == ("", DeviceType.PHONE, False)
    laptop.share.confirm(verify)
    expect_arrival(laptop, phone)


@pytest.mark.parametrize("form", [ScannedCode.visible, ScannedCode.hidden])
def test_a_phone_that_scanned_the_code_needs_no_pin(laptop, form):
    code = ScannedCode(laptop.share.qr_code())
    device, phone, verify = send_to(laptop, form(code, "Zo\u00eb's phone"))
    assert (device.name, device.qr_matched) == ("Zo\u00eb's phone", True)
    assert not verify.needs_answer
    expect_arrival(laptop, phone)

    signature = phone.their_key_encryption.qr_signature
    code.verify(signature, phone.secrets.raw_token)
    with pytest.raises(InvalidSignature):
        code.verify(signature, bytes(32))


@pytest.mark.parametrize(
    ("form", "name"), [(ScannedCode.visible, "Pixel"), (ScannedCode.hidden, "")]
)
def test_a_phone_that_scanned_another_code_is_a_stranger(laptop, form, name):
    laptop.share.qr_code()
    with Laptop() as other:
        device, phone, verify = send_to(laptop, form(ScannedCode(other.share.qr_code()), "Pixel"))
    assert (device.name, device.qr_matched, verify.needs_answer) == (name, False, True)
    laptop.share.confirm(verify)
    expect_arrival(laptop, phone)
    assert not phone.their_key_encryption.HasField("qr_signature")


def test_the_command_shows_a_code_where_there_is_no_adapter(laptop, spawn, tmp_path):
    """It waits for the phone that scanned it, and not for the first that it finds."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(laptop.advertising("OTHR", Info("Bystander")))
        words = "send", "--json", "--qr", "--text", "hello"
        sender = spawn(sys.executable, "-m", "nigh", *words, env={"XDG_STATE_HOME": tmp_path})
        code = ScannedCode(sender.expect_json(event="qr")["url"])
        sender.expect_json(event="found", endpoint="OTHR")
        listener = stack.enter_context(laptop.advertising("PHON", code.hidden("Galaxy")))
        phone = Phone(laptop.closing(listener.accept()), "server")
    phone.greet()
    assert sender.expect_json(event="pin", name="Galaxy")["code"] == phone.pin
    take_hello(phone)
    sender.finish()
