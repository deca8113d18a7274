"""The `denoise-lab` command: serve the app, or run a saved experiment."""

import argparse
import json
import math
import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

_OUTPUTS = ("samples.csv", "metrics.json", "report.html")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"denoise-lab: {' '.join(message.split())}\n")


def _parser() -> _Parser:
    parser = _Parser(prog="denoise-lab", description="Start Denoise Lab, or run an experiment.")
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument("--lan", action="store_true", help="open the app to the local network")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--lessons", type=Path, metavar="DIR", help="a folder of extra lessons")
    parser.add_argument(
        "--limit-scale", type=float, metavar="N", help="allow requests that cost N times as much"
    )
    run = parser.add_subparsers(dest="command").add_parser("run", help="run a saved experiment")
    run.add_argument("experiment", type=Path, help="a JSON file, as the app saves it")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the files go")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        if args.command == "run":
            _run(args.experiment, args.out)
        else:
            _serve(args)
    except ValueError as error:
        parser.error(str(error))
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        parser.exit(130, "denoise-lab: stopped\n")


def _run(path: Path, out: Path) -> None:
    from tqdm import tqdm

    from diffusion_core import run
    from diffusion_core.progress import Progress, watching
    from diffusion_ui import export
    from diffusion_ui.figures.views import sampling

    export.check_experiment_size(path.stat().st_size)
    experiment = export.read_experiment(path.read_bytes())
    with _staging(out):  # a trial, so that a bad folder costs no computing
        pass
    with tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:

        def advance(progress: Progress) -> None:
            bar.set_description(progress.task, refresh=False)
            bar.update(progress.fraction - bar.n)

        with watching(advance):
            result = run(experiment)
            metrics = json.dumps(export.metric_values(result), indent=2) + "\n"
            texts = (
                export.samples_csv(result),
                metrics,
                export.html_page([sampling(experiment)], result),
            )
    with _staging(out) as staging:
        for name, text in zip(_OUTPUTS, texts, strict=True):
            (staging / name).write_text(text, encoding="utf-8")
    print(f"TV {result.metrics['tv']:.4f} (floor {result.floors['tv']:.4f}). Wrote {out}")


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A folder whose files move to `out` once all are whole. Without any, it leaves no trace."""
    folder, culprit, made = Path(os.path.realpath(out)), out, []
    try:
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        if not made and not folder.is_dir():
            raise ValueError(f"--out must be a folder, and {out} is a file")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _OUTPUTS:
            culprit = out / name
            with suppress(FileNotFoundError):
                (folder / name).open("r+b").close()
        culprit = out
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            yield Path(staging)
            for file in list(Path(staging).iterdir()):
                file.replace(folder / file.name)
    except OSError as error:
        raise ValueError(f"--out: cannot write to {culprit}: {error.strerror}") from None
    finally:
        for path in made:
            with suppress(OSError):  # only an empty folder goes
                path.rmdir()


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
        if not args.lessons.is_dir():
            raise ValueError(f"--lessons must be a folder: {args.lessons}")
        os.environ["DENOISE_LAB_LESSONS"] = str(args.lessons.resolve())
    from streamlit.web.cli import main as streamlit

    from diffusion_ui.launch import BROWSER_VARIABLE

    os.environ[BROWSER_VARIABLE] = "0" if args.no_browser else "1"
    sys.argv = ["streamlit", "run", str(app_path()), *serve_options(args)]
    streamlit()


if __name__ == "__main__":
    main()
