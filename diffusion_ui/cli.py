"""The `denoise-lab` command: serve the app, run a saved experiment, or publish static pages."""

import argparse
import json
import math
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from diffusion_core import Experiment

_OUTPUTS = ("samples.csv", "metrics.json", "report.html")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"denoise-lab: {' '.join(message.split())}\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="denoise-lab", description="Start Denoise Lab, run an experiment, or publish pages."
    )
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument("--lan", action="store_true", help="open the app to the local network")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--lessons", type=Path, metavar="DIR", help="a folder of extra lessons")
    parser.add_argument(
        "--limit-scale", type=float, metavar="N", help="allow requests that cost N times as much"
    )
    commands = parser.add_subparsers(dest="command")
    run = commands.add_parser("run", help="run a saved experiment")
    run.add_argument("experiment", type=Path, help="a JSON file, as the app saves it")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the files go")
    publish = commands.add_parser(
        "publish", help="write the lessons, or an experiment with sliders, as static pages"
    )
    publish.add_argument("experiment", type=Path, nargs="?", help="without it, the lessons")
    publish.add_argument("--out", type=Path, required=True, metavar="DIR", help="where they go")
    publish.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=VALUES",
        help="a slider, such as schedule.beta=0.005:0.05:7 or sampler.steps=5,10,20; at most two",
    )
    publish.add_argument(
        "--lessons", type=Path, default=argparse.SUPPRESS, metavar="DIR", help="extra lessons"
    )
    publish.add_argument(
        "--include-points", action="store_true", help="allow pages that show your own points"
    )
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        if args.command == "run":
            _run(args.experiment, args.out)
        elif args.command == "publish":
            (_publish_sliders if args.experiment else _publish_lessons)(args)
        else:
            _serve(args)
    except ValueError as error:
        parser.error(str(error))
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        parser.exit(130, "denoise-lab: stopped\n")


def _read(path: Path) -> "Experiment":
    from diffusion_ui import export

    export.check_experiment_size(path.stat().st_size)
    return export.read_experiment(path.read_bytes())


@contextmanager
def _progress_bar() -> Iterator[None]:
    from tqdm import tqdm

    from diffusion_core.progress import Progress, watching

    with tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:

        def advance(progress: Progress) -> None:
            bar.set_description(progress.task, refresh=False)
            bar.update(progress.fraction - bar.n)

        with watching(advance):
            yield


def _run(path: Path, out: Path) -> None:
    from diffusion_core import run
    from diffusion_core.metrics import METRICS
    from diffusion_core.metrics.distances import leading_distance
    from diffusion_ui import export
    from diffusion_ui.export.folder import check_writable, write_all
    from diffusion_ui.figures.views import sampling

    experiment = _read(path)
    check_writable(out, _OUTPUTS)
    with _progress_bar():
        result = run(experiment)
        metrics = json.dumps(export.metric_values(result), indent=2) + "\n"
        report = export.html_page([sampling(experiment)], result)
        texts = export.samples_csv(result), metrics, report
    write_all(out, dict(zip(_OUTPUTS, texts, strict=True)))
    name = leading_distance(experiment.dataset)
    label, floor = METRICS[name].label, result.floors[name]
    print(f"{label} {result.metrics[name]:.4f} (floor {floor:.4f}). Wrote {out}")


def _publish_sliders(args: argparse.Namespace) -> None:
    from diffusion_ui.publishing import sliders, stamps
    from diffusion_ui.publishing.grid import Grid, parse_stops

    if args.lessons:
        raise ValueError("publish takes an experiment or --lessons, not both")
    experiment = _read(args.experiment)
    try:
        grid = Grid.of(experiment, parse_stops(args.vary))
    except ValueError as error:
        raise ValueError(f"--vary: {error}") from None
    if experiment.data.private:
        _require_consent(args, str(args.experiment))
    stamps.check_free(args.out, ["index.html"], "sliders")
    with _progress_bar():
        files = {"index.html": sliders.slider_page(grid)}
    stamps.write_stamped(args.out, files, "sliders")
    _announce(f"{len(grid.runs)} runs", args.out, files)


def _publish_lessons(args: argparse.Namespace) -> None:
    from diffusion_ui.lessons import all_lessons, site
    from diffusion_ui.publishing import stamps

    if args.vary:
        raise ValueError("--vary needs an experiment: publish experiment.json --vary …")
    if args.lessons and not any(_lessons_folder(args).glob("*.toml")):
        raise ValueError(f"--lessons: there is no .toml file in {args.lessons}")
    lessons, problems = all_lessons(args.lessons)
    if problems:
        raise ValueError("; ".join(problems))
    for name, lesson in lessons.items():
        if lesson.has_own_points:
            _require_consent(args, f"the lesson {name!r}")
    stamps.check_free(args.out, site.file_names(lessons), "lessons")
    with _progress_bar():
        files = site.site(lessons)
    stamps.write_stamped(args.out, files, "lessons")
    _announce(f"{len(lessons)} lessons", args.out, files)
    for path in sorted(args.out.glob(site.page_name("*"))):
        if path.name not in files:
            print(f"{path} is not one of these lessons. It is left as it was.")


def _require_consent(args: argparse.Namespace, holder: str) -> None:
    if not args.include_points:
        raise ValueError(
            f"{holder} holds your own points, and anyone who opens the page could read them from "
            "its figures. Add --include-points to publish them"
        )


def _announce(what: str, out: Path, files: dict[str, str]) -> None:
    size = sum((out / name).stat().st_size for name in files)
    print(f"Wrote {what} ({size / 1e6:.1f} MB). Open {out / 'index.html'}")


def _lessons_folder(args: argparse.Namespace) -> Path:
    if not args.lessons.is_dir():
        raise ValueError(f"--lessons must be a folder: {args.lessons}")
    return args.lessons.resolve()


def app_path() -> Path:
    """app.py is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return (package / "site" if (package / "site").is_dir() else package.parent) / "app.py"


def serve_options(args: argparse.Namespace) -> list[str]:
    options = [f"--server.port={args.port}"] if args.port else []
    if args.lan:
        from streamlit.net_util import get_internal_ip

        address = get_internal_ip() or socket.gethostname()
        options += ["--server.address=0.0.0.0", f"--browser.serverAddress={address}"]
    return options


def _serve(args: argparse.Namespace) -> None:
    if args.port is not None and not 1 <= args.port <= 65535:
        raise ValueError("--port must be from 1 to 65535")
    if args.limit_scale is not None:
        if not 0 < args.limit_scale <= math.inf:
            raise ValueError("--limit-scale must be above 0")
        os.environ["DENOISE_LAB_LIMIT_SCALE"] = str(args.limit_scale)
    if args.lessons:
        os.environ["DENOISE_LAB_LESSONS"] = str(_lessons_folder(args))
    from streamlit.web.cli import main as streamlit

    from diffusion_ui.launch import BROWSER_VARIABLE

    os.environ[BROWSER_VARIABLE] = "0" if args.no_browser else "1"
    sys.argv = ["streamlit", "run", str(app_path()), *serve_options(args)]
    streamlit()


if __name__ == "__main__":
    main()
