"""Whether the files of a fresh result are those of a stored one. Git may have changed their line ends."""

import hashlib
import warnings
from collections import Counter

from audit.config.loader import Settings
from audit.pipeline.provenance import data_sha256
from audit.result import Result
from audit.source.files.paths import File, find_files


def with_stored_line_ends(stored: Result, fresh: Result, settings: Settings) -> Result:
    """`fresh`, with the stored hash for each text file that has it once its line ends are all LF or CRLF."""
    unmatched = Counter((file.role, file.sha256) for file in stored.data.files)
    unmatched -= Counter((file.role, file.sha256) for file in fresh.data.files)
    if not (unmatched and fresh.data.files):
        return fresh
    data = settings.config.data
    paths = {"data": data.path, "join": data.join.path if data.join else None}
    on_disk = {
        (role, file.name): file
        for role, path in paths.items()
        if path
        for file in find_files(path, settings.folder)[0]
    }
    files = list(fresh.data.files)
    for index, entry in enumerate(files):
        file = on_disk.get((entry.role, entry.name))
        if not file or file.gzipped or file.format not in ("csv", "jsonl", None):
            continue
        for other in _hashes_by_line_end(file) - {entry.sha256}:
            if unmatched[entry.role, other]:
                unmatched[entry.role, other] -= 1
                files[index] = entry.model_copy(update={"sha256": other})
                break
    changed = [new.name for old, new in zip(fresh.data.files, files, strict=True) if old != new]
    if not changed:
        return fresh
    warnings.warn(
        f"{changed[0] if len(changed) == 1 else f'Each of {len(changed):,} files'} differs from the audited "
        "file only in its line ends, as after a checkout with core.autocrlf.",
        stacklevel=2,
    )
    facts = {"files": tuple(files), "sha256": data_sha256(files)}
    return fresh.model_copy(update={"data": fresh.data.model_copy(update=facts)})


def _hashes_by_line_end(file: File) -> set[str]:
    unix, windows = hashlib.sha256(), hashlib.sha256()
    with file.errors(), file.path.open("rb") as stream:
        while lines := stream.readlines(1 << 22):  # whole lines, so that no CRLF is cut in two
            block = b"".join(lines).replace(b"\r\n", b"\n")
            unix.update(block)
            windows.update(block.replace(b"\n", b"\r\n"))
    return {unix.hexdigest(), windows.hexdigest()}
