import sys

import pytest
from hypothesis import settings

from diffusion_core import BOOK_SETTINGS, Experiment

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests, or a folder's, go to one process, where they share fixtures and caches."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.split("::")[0].split("/")[1]))


@pytest.fixture
def book():
    return Experiment.from_dict(BOOK_SETTINGS)


@pytest.fixture
def exact_book(book):
    return book.replace({"model.kind": "exact"})


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves its script as __main__, which worker processes would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
