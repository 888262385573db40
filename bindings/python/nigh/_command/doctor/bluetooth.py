"""Bluetooth, as a peripheral manager and a real advertiser find it. Nothing scans."""

import contextlib

import nigh
from nigh import PeripheralAuthorization, PeripheralState

from ..common import deadline_after, next_event
from ..mediums import named
from ..options import Options
from .bluetoothd import check_settings
from .findings import Examination, Finding, Verdict
from .journal import Journal
from .rfkill import check_rfkill

# The library gives the bus 3 s to answer, and then bluetoothd 5 s.
_STATUS_SECONDS = 10
_ADVERTISING_SECONDS = 5
_NO_L2CAP = "Bluetooth LE will use GATT, which is slow: "
_NO_PERIPHERAL = "cannot act as a Bluetooth LE peripheral"


async def examine_bluetooth(service: str, options: Options, journal: Journal) -> Examination:
    chosen = named(options) - {nigh.Medium.LAN}
    low_energy = chosen - {nigh.Medium.CLASSIC} if chosen else {nigh.Medium.BLE}
    status = await _status(options.adapter)
    is_on = status.state is PeripheralState.POWERED_ON
    findings = _check_stack(status, needs_low_energy=bool(low_energy))
    # With the adapter on, a blocked switch is another adapter's.
    findings += check_rfkill("bluetooth", Verdict.NOTE if is_on else Verdict.WARNING)
    if is_on and low_energy:
        findings += await _check_advertising(service, min(low_energy), status, journal)
        findings.append(check_settings())
    if is_on and nigh.Medium.CLASSIC in chosen:
        message = "could not tell whether Classic works: trying it would rename the adapter"
        findings.append(Finding("classic", Verdict.UNKNOWN, message))
    # To name an adapter is to ask for Bluetooth.
    return Examination(findings, was_named=bool(chosen or options.adapter))


async def _status(adapter: str | None) -> nigh.PeripheralStatus:
    async with nigh.AsyncPeripheralManager(adapter) as peripheral:
        with contextlib.suppress(nigh.TimedOutError):
            async for event in peripheral.events(_STATUS_SECONDS):
                if isinstance(event, nigh.PeripheralStatus):
                    return event
        return peripheral.status


def _check_stack(status: nigh.PeripheralStatus, needs_low_energy: bool) -> list[Finding]:
    """bluetoothd, the permissions and the adapter. A fault in one hides those behind it."""

    def hidden(check: str, cause: str) -> Finding:
        return Finding(check, Verdict.UNKNOWN, f"could not tell without {cause}")

    if status.authorization is PeripheralAuthorization.DENIED:
        return [
            hidden("bluetoothd", "permission"),
            Finding.from_library("permissions", Verdict.MISSING, status.reason),
            hidden("adapter", "permission"),
        ]
    if status.authorization is PeripheralAuthorization.NOT_DETERMINED:
        return [
            Finding.from_library("bluetoothd", Verdict.MISSING, status.reason),
            hidden("permissions", "bluetoothd"),
            hidden("adapter", "bluetoothd"),
        ]
    return [
        Finding("bluetoothd", Verdict.OK, "it is running, and answers"),
        Finding("permissions", Verdict.OK, "this user may use bluetoothd"),
        _check_adapter(status, needs_low_energy),
    ]


def _check_adapter(status: nigh.PeripheralStatus, needs_low_energy: bool) -> Finding:
    facts = {"adapter": status.adapter, "address": status.address}
    if status.state is PeripheralState.POWERED_ON:
        message = f"{status.adapter} ({status.address}) is on"
        return Finding("adapter", Verdict.OK, message, (), facts)
    if _NO_PERIPHERAL in status.reason and not needs_low_energy:
        message = f"could not tell whether it serves for Classic: it {_NO_PERIPHERAL}"
        return Finding("adapter", Verdict.UNKNOWN, message, (), facts)
    return Finding.from_library("adapter", Verdict.MISSING, status.reason, **facts)


async def _check_advertising(
    service: str, medium: nigh.Medium, status: nigh.PeripheralStatus, journal: Journal
) -> list[Finding]:
    message = f"could not tell: bluetoothd did not answer in {_ADVERTISING_SECONDS} s"
    fix = ["restart it with: sudo systemctl restart bluetooth"]
    finding = Finding("advertising", Verdict.UNKNOWN, message, fix)
    advertiser = nigh.AsyncConnectionManager(service, mediums=medium, adapter=status.adapter)
    async with advertiser:
        advertiser.start_advertising("nigh doctor")
        deadline = deadline_after(_ADVERTISING_SECONDS)
        while event := await next_event(advertiser, deadline):
            if isinstance(event, nigh.Advertising):
                message = "the adapter took an LE advertisement; only another device can hear it"
                finding = Finding("advertising", Verdict.OK, message)
                break
            if isinstance(event, nigh.MediumError):
                journal.dismiss(event.message)
                finding = Finding.from_library("advertising", Verdict.MISSING, event.message)
                break
    return [finding, *map(_without_l2cap, journal.take(_NO_L2CAP))]


def _without_l2cap(reason: str) -> Finding:
    return Finding.from_library("l2cap", Verdict.WARNING, _NO_L2CAP + reason)
