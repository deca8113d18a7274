"""Programs that some tests drive. Without one they skip, unless all are required, as in CI."""

import os
import shutil

import pytest


def needed(*names):
    """The path of the first of these that is installed."""
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])  # where Debian puts nginx
    for name in names:
        if path := shutil.which(name, path=folders):
            return path
    if os.environ.get("DENOISE_LAB_REQUIRE_PROGRAMS"):
        raise RuntimeError(f"these tests are required, and {names[0]} is not installed")
    pytest.skip(f"{names[0]} is not installed", allow_module_level=True)
