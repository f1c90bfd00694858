library: Pillow
sources: [PIL.GifImagePlugin, PIL.ImageFile]
rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
reading:
  - PIL/GifImagePlugin.py::_accept
  - PIL/GifImagePlugin.py::GifImageFile.*
