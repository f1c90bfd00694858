"""Reads a ZIP archive with zipfile: the directory, each member in each way, as paths, and by extracting it."""

import copy
import io
import os
import tempfile
import warnings
import zipfile
from typing import Any

PASSWORD = b"compas"
MOST_MEMBERS = 64
MOST_BYTES = 1 << 20
"""Of all members together, by their declared sizes."""
MOST_STEPS = 8
"""Small reads of one member, before the rest is read at once."""

FIELDS = (
    "filename orig_filename date_time compress_type comment extra create_system create_version extract_version "
    "reserved flag_bits volume internal_attr external_attr header_offset CRC compress_size file_size"
).split()


def in_steps(stream: Any) -> list[Any]:
    seen = [repr(stream), stream.readable(), stream.seekable(), stream.peek(2), stream.read1(1), stream.read(2)]
    seen += [stream.readline() for _ in range(MOST_STEPS) if stream.peek(1)]
    return [*seen, stream.tell(), stream.read()]


def by_seeking(stream: Any) -> list[Any]:
    seen = [stream.seek(0), stream.read1(3), stream.seek(1, os.SEEK_CUR), stream.readline(4), stream.read1(-1)]
    return [*seen, stream.seek(-5, os.SEEK_END), stream.read(64), stream.seek(1, os.SEEK_END)]


def member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> dict[str, Any]:
    found = {field: getattr(info, field) for field in FIELDS}
    found |= {"repr": repr(info), "is_dir": info.is_dir(), "data": archive.read(info)}
    with archive.open(info, pwd=PASSWORD) as stream:
        return found | {"in_steps": in_steps(stream), "by_seeking": by_seeking(stream)}


def as_paths(archive: zipfile.ZipFile) -> dict[str, Any]:
    found: dict[str, Any] = {}
    folders = [zipfile.Path(archive)]
    for folder in folders:
        for path in folder.iterdir():
            if path.at in found or len(found) >= MOST_MEMBERS:
                continue
            found[path.at] = facts = [str(path), repr(path), path.name, str(path.parent), path.is_file()]
            facts.append((folder / path.name).exists())
            facts += [getattr(path, name, None) for name in ("stem", "suffix", "suffixes")]  # Since Python 3.11.
            if path.is_dir():
                folders.append(path)
                facts.append(path.root.getinfo(path.at).file_size)
            else:
                facts += [path.read_bytes(), path.read_text(encoding="latin-1")]
    return found


def stays_inside(name: str) -> bool:
    """Whether a name is harmless even to a zipfile that has stopped cleaning names."""
    path = os.path.normpath(name.replace("\\", "/"))
    return not (path.startswith(("..", "/", "\\")) or os.path.splitdrive(path)[0])


def extracted(data: bytes) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = os.path.join(folder, "input.zip"), os.path.join(folder, "out")
        with open(source, "wb") as file:
            file.write(data)
        found: dict[str, Any] = {"is_zipfile": zipfile.is_zipfile(source)}
        with zipfile.ZipFile(source) as archive:
            names = list(filter(stays_inside, archive.namelist()))
            try:
                archive.extractall(target, names[1:], PASSWORD)
                for name in names[:1]:
                    found["first"] = os.path.relpath(archive.extract(name, target, PASSWORD), target)
            except (OSError, UnicodeEncodeError) as error:
                # The members have been read already: it is the file system that cannot hold this name.
                found["failed"] = type(error).__name__
        for parent, _, files in sorted(os.walk(target)):
            sizes = {name: os.path.getsize(os.path.join(parent, name)) for name in sorted(files)}
            found[os.path.relpath(parent, folder)] = sizes
        return found


def read(data: bytes) -> dict[str, Any]:
    source = io.BytesIO(data)
    is_zipfile = zipfile.is_zipfile(source)
    with zipfile.ZipFile(source) as archive:
        infos = archive.infolist()
        if len(infos) > MOST_MEMBERS or sum(info.file_size for info in infos) > MOST_BYTES:
            raise zipfile.LargeZipFile(f"more than {MOST_MEMBERS} members or {MOST_BYTES} bytes")
        archive.filename = "input.zip"  # zipfile.Path needs one.
        archive.setpassword(PASSWORD)
        listing = io.StringIO()
        archive.printdir(listing)
        return {
            "is_zipfile": is_zipfile,
            "comment": archive.comment,
            "names": archive.namelist(),
            "listing": listing.getvalue(),
            "members": [member(archive, info) for info in infos],
            "first_bad": archive.testzip(),
            "paths": as_paths(archive),
            "extracted": extracted(data),
        }


def rewrite(data: bytes) -> bytes:
    """The last member is appended to the closed archive, and written as a stream."""
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [(copy.copy(info), archive.read(info, PASSWORD)) for info in archive.infolist()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of a name that is there twice.
        with zipfile.ZipFile(output, "w") as written:
            written.comment = archive.comment
            for info, content in members[:-1]:
                written.writestr(info, content)
        for info, content in members[-1:]:
            is_large = info.extract_version >= zipfile.ZIP64_VERSION
            with zipfile.ZipFile(output, "a") as written, written.open(info, "w", force_zip64=is_large) as stream:
                stream.write(content)
    return output.getvalue()
