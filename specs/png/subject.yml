library: Pillow
sources: [PIL.PngImagePlugin, PIL.ImageFile]
rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
reading:
  - PIL/PngImagePlugin.py::_accept
  - PIL/PngImagePlugin.py::_crc32
  - PIL/PngImagePlugin.py::_safe_zlib_decompress
  - PIL/PngImagePlugin.py::ChunkStream.*
  - PIL/PngImagePlugin.py::iTXt.*
  - PIL/PngImagePlugin.py::PngStream.*
  - PIL/PngImagePlugin.py::PngImageFile.*
