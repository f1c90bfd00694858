"""Reads an MP3 file with Mutagen: the stream, and the tags as stored, as ID3v2.4 and as ID3v2.3."""

import io
from typing import Any

from mutagen import id3, mp3

STREAM_FIELDS = (
    "length bitrate bitrate_mode sample_rate channels mode version layer protected padding sketchy frame_offset "
    "encoder_info encoder_settings track_gain track_peak album_gain"
).split()


def plain(value: Any) -> Any:
    if isinstance(value, id3.ID3Tags):
        return {key: frame(each) for key, each in value.items()}
    if isinstance(value, id3.ID3TimeStamp):
        return value.text
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)  # Mutagen's enumerations are subclasses.
    return value


def as_number(one: Any) -> int | None:
    if isinstance(one, id3.TextFrame) and not (one.text and str(one.text[0]).split("/")[0].isdecimal()):
        return None
    if isinstance(one, id3.NumericTextFrame) and "/" in one.text[0]:
        return None
    return +one if hasattr(one, "__pos__") else None


def frame(one: Any) -> dict[str, Any]:
    found = {name: plain(value) for name, value in vars(one).items()}
    found |= {"id": one.FrameID, "printed": one.pprint(), "number": as_number(one)}
    if not hasattr(one, "sub_frames"):  # Their repr is that of a dictionary-like object.
        found |= {"repr": repr(one), "str": str(one)}
    if hasattr(one, "__bytes__"):
        found["as_bytes"] = bytes(one)
    if isinstance(one, id3.TCON):
        found["genres"] = one.genres
    if len(getattr(one, "sub_frames", ())) < 2:  # Comparing chapters sorts their frames, which have no order.
        found["equals_its_copy"] = one == type(one)(one)
    return found


def tags(data: bytes) -> dict[str, Any]:
    stored = id3.ID3(io.BytesIO(data), translate=False)
    older = id3.ID3(io.BytesIO(data), v2_version=3)
    return {
        "version": stored.version,
        "size": stored.size,
        "flags": [stored.f_unsynch, stored.f_extended],
        "stored": plain(stored),
        "unknown": stored.unknown_frames,
        "as_v23": older.pprint(),
    }


def read(data: bytes) -> dict[str, Any]:
    file = mp3.MP3(io.BytesIO(data))
    return {
        "score": mp3.MP3.score("input", None, data[:128]),
        "mime": file.mime,
        "stream": {field: plain(getattr(file.info, field)) for field in STREAM_FIELDS},
        "printed": file.pprint(),
        "as_v24": plain(file.tags),
        "tags": None if file.tags is None else tags(data),
    }


def rewrite(data: bytes) -> bytes:
    """In the tag's own version, or in the nearest that Mutagen writes."""
    output = io.BytesIO(data)
    file = mp3.MP3(io.BytesIO(data))
    if file.tags is not None:
        version = 4 if file.tags.version >= (2, 4) else 3
        if version == 3:
            file.tags.update_to_v23()
        file.save(output, v2_version=version, v23_sep=None)
    return output.getvalue()
