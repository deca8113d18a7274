"""A published file ends in a digest of itself, so a later publication replaces only its own."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from diffusion_ui.export.folder import check_writable, write_all


def _stamp(name: str, text: str, kind: str) -> str:
    digest = hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()
    note = f"Denoise Lab {kind} {digest}"
    return f"// {note}\n" if name.endswith(".js") else f"<!-- {note} -->\n"


def is_untouched(path: Path, kind: str) -> bool:
    """Whether the file is as a publication of this kind wrote it."""
    if not path.is_file():
        return False
    content = path.read_text(encoding="utf-8", errors="replace")
    text = content[: -len(_stamp(path.name, "", kind))]
    return content == text + _stamp(path.name, text, kind)


def check_free(out: Path, names: Iterable[str], kind: str) -> None:
    names = list(names)
    check_writable(out, names)
    for path in (out / name for name in names):
        if path.is_symlink() or (path.exists() and not is_untouched(path, kind)):
            raise ValueError(
                f"--out: {path} would be lost, as it was edited or belongs to something else. "
                "Move it, or choose another folder"
            )


def write_stamped(out: Path, files: Mapping[str, str], kind: str) -> None:
    check_free(out, files, kind)
    texts = {name: text.replace("\r\n", "\n").replace("\r", "\n") for name, text in files.items()}
    write_all(out, {name: text + _stamp(name, text, kind) for name, text in texts.items()})
