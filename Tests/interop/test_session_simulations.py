"""The whole of the session simulations that the Swift tests run a share of."""

import pytest

from support import ROOT, run

SWIFT_TESTS = ROOT / ".build" / "tests-plain" / "debug" / "nighPackageTests.xctest"


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("aCrowdFormsOneMeshAndHearsEveryMessageOnce", id="64 peers"),
        pytest.param("ofTwoJoinsThatCrossOnlyOneGetsTheLastPlace", id="65 peers"),
        pytest.param("everyHistorySettles", id="1000 seeds"),
    ],
)
def test_the_long_form_passes(name):
    words = SWIFT_TESTS, "--testing-library", "swift-testing", "--filter", name
    output = run("sh", "-c", '"$@" 2>&1', "sh", *words, env={"NIGH_TEST_LONG": 1}, timeout=1500)
    assert "Test run with 1 test in 1 suite passed" in output
