"""Blocked radios. The library sees only its adapter's switch, and a laptop's own can hide that."""

from .findings import Finding, Verdict
from .system import switches

_TITLES = {"bluetooth": "Bluetooth", "wlan": "Wi-Fi"}


def check_rfkill(kind: str, if_blocked: Verdict) -> list[Finding]:
    title, facts = _TITLES[kind], {"radio": kind}
    found = switches(kind)
    if found is None:
        message = f"could not tell whether {title} is blocked: /sys is not mounted"
        return [Finding("rfkill", Verdict.UNKNOWN, message, (), facts)]
    findings = []
    for switch in found:
        subject = f"{title} ({switch.name}) is blocked"
        if switch.is_hard_blocked:
            fix = "turn the wireless switch on, or enable the radio in the firmware's setup"
            findings.append(Finding("rfkill", if_blocked, f"{subject} by hardware", [fix], facts))
        if switch.is_soft_blocked:
            fix = f"leave airplane mode, or run: rfkill unblock {kind}"
            findings.append(Finding("rfkill", if_blocked, subject, [fix], facts))
    if found and not findings:
        return [Finding("rfkill", Verdict.OK, f"{title} is not blocked", (), facts)]
    return findings
