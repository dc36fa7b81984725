"""Unedited Debian source packages build, and fail the gate once a covered function has a defect."""

import pytest

from bench import adoption
from bench.adoption_packages import PACKAGES


@pytest.mark.parametrize("name", ["lodepng", "meshoptimizer", "cmark"])
def test_a_defect_that_is_planted_in_a_package_fails_the_gate(tmp_path, name):
    """It has to, whatever else fuzzing finds in the package."""
    result = adoption.trial(PACKAGES[name], tmp_path)
    assert result.get("caught"), result
    assert result["kind"] == "project"
