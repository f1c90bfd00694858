# The bundled formats with the libraries that they were written for. The maps in maps/ come from this file.
subjects:
  gif:
    spec: specs/gif/gif.fan
    harness: specs/gif/harness.py:read
    sources: [PIL.GifImagePlugin, PIL.ImageFile]
    rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
  jpeg:
    spec: specs/jpeg/jpeg.fan
    harness: specs/jpeg/harness.py:read
    sources: [PIL.JpegImagePlugin, PIL.MpoImagePlugin, PIL.TiffImagePlugin, PIL.ImageFile, PIL.Image]
    rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
  png:
    spec: specs/png/png.fan
    harness: specs/png/harness.py:read
    sources: [PIL.PngImagePlugin, PIL.ImageFile]
    rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
  tiff:
    spec: specs/tiff/tiff.fan
    harness: specs/tiff/harness.py:read
    sources: [PIL.TiffImagePlugin, PIL.TiffTags, PIL.ImageFile, PIL.Image]
    rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
  mp3:
    spec: specs/mp3/mp3.fan
    harness: specs/mp3/harness.py:read
    sources: [mutagen.mp3, mutagen.id3]
    rejects: [mutagen.MutagenError]
  zip:
    spec: specs/zip/zip.fan
    harness: specs/zip/harness.py:read
    sources: [zipfile]
    rejects: [zipfile.BadZipFile, zipfile.LargeZipFile, NotImplementedError, RuntimeError, EOFError, OSError, UnicodeDecodeError, zlib.error, lzma.LZMAError]
  pdf:
    spec: specs/pdf/pdf.fan
    harness: specs/pdf/harness.py:read
    rewrite: specs/pdf/harness.py:rewrite
    sources: [pypdf]
    rejects: [pypdf.errors.PyPdfError, pypdf.errors.DependencyError, pypdf.errors.DeprecationError, NotImplementedError]
    options:
      strict: [false, true]
  elf:
    spec: specs/elf/elf.fan
    harness: specs/elf/harness.py:read
    sources: [elftools.elf]
    rejects: [elftools.common.exceptions.ELFError, zlib.error]
  toml:
    spec: specs/toml/toml.fan
    harness: specs/toml/harness.py:read
    sources: [tomllib]
    rejects: [tomllib.TOMLDecodeError, UnicodeDecodeError]
  html:
    spec: specs/html/html.fan
    harness: specs/html/harness.py:read
    feed: specs/html/harness.py:feed
    sources: [html, _markupbase]
    rejects: [UnicodeDecodeError, AssertionError]
  http:
    spec: specs/http/http.fan
    party: Client
    harness: specs/http/harness.py:read
    sources: [h11]
  smtp:
    spec: specs/smtp/smtp.fan
    party: Client
    harness: specs/smtp/harness.py:read
    sources: [aiosmtpd.smtp]
    options:
      server: [plain, hooked, limited, submission]
