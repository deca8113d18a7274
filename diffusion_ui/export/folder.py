"""Writing into the folder that --out names: all the files or none."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def check_writable(out: Path, names: Iterable[str]) -> None:
    """A trial, so that a bad folder costs no computing."""
    with _staging(out, names):
        pass


def write_all(out: Path, files: Mapping[str, str]) -> None:
    with _staging(out, files) as staging:
        for name, text in files.items():
            (staging / name).write_text(text, encoding="utf-8")


@contextmanager
def _staging(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """A folder whose files move to `out` once all are whole. Without any, it leaves no trace."""
    folder, culprit, made = Path(os.path.realpath(out)), out, []
    try:
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        if not made and not folder.is_dir():
            raise ValueError(f"--out must be a folder, and {out} is a file")
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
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
