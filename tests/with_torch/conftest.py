"""Tests that need the `torch` extra. With DENOISE_LAB_REQUIRE_TORCH set, a skip is a failure."""

import os
from importlib.util import find_spec

import pytest

REQUIRED = bool(os.environ.get("DENOISE_LAB_REQUIRE_TORCH"))

if not REQUIRED and not all(map(find_spec, ("torch", "diffusers", "nbclient"))):
    collect_ignore_glob = ["test_*.py"]


def _without_skips(report):
    if REQUIRED and report.skipped:
        report.outcome, report.longrepr = "failed", f"May not be skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips((yield))
