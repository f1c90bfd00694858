library: Pillow
sources: [PIL.TiffImagePlugin, PIL.TiffTags, PIL.ImageFile, PIL.Image]
rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
reading:
  - PIL/TiffImagePlugin.py::_accept
  - PIL/TiffImagePlugin.py::IFDRational.__init__
  - PIL/TiffImagePlugin.py::IFDRational.numerator
  - PIL/TiffImagePlugin.py::IFDRational.denominator
  - PIL/TiffImagePlugin.py::_register_basic.basic_handler
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2.__*__
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2.reset
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2.named
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2._setitem
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2._unpack
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2._ensure_read
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v2.load*
  - PIL/TiffImagePlugin.py::ImageFileDirectory_v1.*
  - PIL/TiffImagePlugin.py::TiffImageFile.*
