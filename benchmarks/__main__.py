import argparse
import importlib
import os
import platform
import timeit

SUITES = {
    "targets": "the book's notebook, Langevin, memory and the other headline figures",
    "python": "run, sweep, tune, read_points and the command line, at two sizes",
    "pages": "every page and its main actions, in Chromium",
    "training": "the cost of watching a network train",
    "straightening": "what each coupling gains in few calls, and costs in training",
    "pictures": "digits and long mixtures: sampling, training, and growth with the dimension",
    "classroom": "CLASSROOM_VISITORS (30) over websockets, for CLASSROOM_SECONDS (300)",
    "uploads": "the server's memory with one and with five 40 MB files",
    "recipe": "smalldiffusion's README recipe (needs the benchmark extra)",
}
DEFAULT = ["targets", "python", "pages"]


def yardstick() -> str:
    """A shared machine's speed drifts, and this shows by how much."""
    best = min(timeit.repeat("sum(n * n for n in range(10**6))", number=1))
    return f"Yardstick, a million squares in Python: {1000 * best:.0f} ms"


parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    epilog="\n".join(f"{name:14} {about}" for name, about in SUITES.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("suites", nargs="*", default=DEFAULT, help=f"default: {' '.join(DEFAULT)}")
names = parser.parse_args().suites
if unknown := set(names) - set(SUITES):
    parser.error(f"no suite is called {unknown.pop()}")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in names:
    print(f"\n## {name}\n\n{yardstick()}\n")
    importlib.import_module(f"benchmarks.{name}").main()
print(f"\n{yardstick()}")
