library: standard library
sources: [zipfile]
# zipfile passes on what its decompressors raise (OSError is bz2's), and RuntimeError is its "bad password".
rejects:
  - zipfile.BadZipFile
  - zipfile.LargeZipFile
  - NotImplementedError
  - RuntimeError
  - EOFError
  - OSError
  - UnicodeDecodeError
  - zlib.error
  - lzma.LZMAError
# As laid out in Python 3.11; from 3.12 on, zipfile is a package.
reading:
  - "zipfile.py::_check_zipfile"
  - "zipfile.py::is_zipfile"
  - "zipfile.py::_EndRecData*"
  - "zipfile.py::ZipInfo.__init__"
  - "zipfile.py::ZipInfo.__repr__"
  - "zipfile.py::ZipInfo._decodeExtra"
  - "zipfile.py::ZipInfo.is_dir"
  - "zipfile.py::_gen_crc"
  - "zipfile.py::_ZipDecrypter*"
  - "zipfile.py::LZMADecompressor.*"
  - "zipfile.py::_check_compression"
  - "zipfile.py::_get_decompressor"
  - "zipfile.py::_SharedFile.*"
  - "zipfile.py::ZipExtFile.*"
  - "zipfile.py::ZipFile.__*"
  - "zipfile.py::ZipFile._RealGetContents"
  - "zipfile.py::ZipFile.namelist"
  - "zipfile.py::ZipFile.infolist"
  - "zipfile.py::ZipFile.printdir"
  - "zipfile.py::ZipFile.testzip"
  - "zipfile.py::ZipFile.getinfo"
  - "zipfile.py::ZipFile.setpassword"
  - "zipfile.py::ZipFile.read"
  - "zipfile.py::ZipFile.open"
  - "zipfile.py::ZipFile.extract*"
  - "zipfile.py::ZipFile._sanitize_windows_name"
  - "zipfile.py::ZipFile._extract_member"
  - "zipfile.py::ZipFile.close"
  - "zipfile.py::ZipFile._fpclose"
  - "zipfile.py::_parents"
  - "zipfile.py::_ancestry"
  - "zipfile.py::_difference"
  - "zipfile.py::CompleteDirs.*"
  - "zipfile.py::FastLookup.*"
  - "zipfile.py::_extract_text_encoding"
  - "zipfile.py::Path.*"
