"""The whole of the simulation that the Swift tests run a share of."""

import pytest

from support import ROOT, run

SWIFT_TESTS = ROOT / ".build" / "tests-plain" / "debug" / "nighPackageTests.xctest"


@pytest.mark.long
def test_every_seed_survives_every_cut_of_an_upgrade():
    words = SWIFT_TESTS, "--testing-library", "swift-testing", "--filter", "noCutCorrupts"
    output = run(
        "sh", "-c", '"$@" 2>&1', "sh", *words, env={"NIGH_TEST_EVERY_CUT": 1}, timeout=1500
    )
    assert "Test run with 1 test in 1 suite passed" in output
