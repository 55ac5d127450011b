"""Reading people's text files, and writing ours whole or not at all."""

import os
from pathlib import Path

# Strictest first: each later one accepts bytes that were meant for an earlier one.
ENCODINGS = ["utf-8", "euc-kr", "windows-1252", "cp949", "latin-1"]
PARTIAL_SUFFIX = ".partial"


def decode(data: bytes) -> str:
    """The text of a file as editors and spreadsheets save it, with plain newlines."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that an interruption leaves the old one or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
