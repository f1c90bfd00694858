"""The seed corpus and the dictionary that a fuzzer's build leaves in `$OUT`, by OSS-Fuzz's names."""

import configparser
import zipfile
import zlib
from collections import Counter
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import read_text
from compas_ci.samples.files import DICTIONARY, words_in
from compas_ci.samples.harvest import LARGEST_SAMPLE, MOST_BYTES, MOST_SAMPLES, Harvest, coarsened, sample_file

_UNREADABLE = (OSError, zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError)


def _dictionary(out: Path, fuzzer: str) -> Path:
    """Fuzzers that share one name it in their options."""
    options = out / f"{fuzzer}.options"
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(options, "fuzzer's options", 1) if options.is_file() else "")
    except configparser.Error as error:
        raise CompasError(f"Cannot read $OUT/{options.name}: {str(error).splitlines()[0]}") from None
    return out / parser.get("libfuzzer", "dict", fallback=fuzzer + DICTIONARY)


def _corpus(archive: Path, skipped: Counter[str]) -> dict[bytes, str]:
    """Each content with a name. Where there are too many, the small ones are taken."""
    found: dict[bytes, str] = {}
    room = MOST_BYTES
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = (entry for entry in opened.infolist() if not entry.is_dir())
            for entry in sorted(entries, key=lambda entry: (entry.file_size, entry.filename)):
                if entry.file_size > LARGEST_SAMPLE:
                    skipped["inputs that are too large"] += 1
                elif len(found) >= MOST_SAMPLES or entry.file_size > room:
                    skipped["inputs beyond the limit"] += 1
                else:
                    # A script that zips absolute paths puts the build's own folder into them.
                    found.setdefault(opened.read(entry), "/".join(Path(entry.filename).parts[-2:]))
                    room -= entry.file_size
    except _UNREADABLE as error:
        raise CompasError(f"Cannot read $OUT/{archive.name}: {error}.") from None
    return found


def with_built_samples(harvested: Harvest, out: Path, fuzzer: str) -> Harvest:
    archive = out / f"{fuzzer}_seed_corpus.zip"
    skipped = Counter(dict(harvested.skipped))
    known = {one.data for one in harvested.samples}
    names: Counter[str] = Counter()
    samples = []
    for data, name in _corpus(archive, skipped).items() if archive.is_file() else ():
        names[name] += 1
        if data not in known:
            samples.append(sample_file(f"{archive.name}{'+' * (names[name] - 1)}/{name}", data))
    dictionary = _dictionary(out, fuzzer)
    words = words_in(dictionary) if dictionary.is_file() else []
    return Harvest(
        coarsened([*harvested.samples, *samples]), [*harvested.words, *words], tuple(sorted(skipped.items()))
    )
