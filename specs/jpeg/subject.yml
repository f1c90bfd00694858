library: Pillow
sources: [PIL.JpegImagePlugin, PIL.MpoImagePlugin, PIL.TiffImagePlugin, PIL.ImageFile, PIL.Image]
rejects: [OSError, SyntaxError, ValueError, EOFError, PIL.Image.DecompressionBombError]
reading:
  - PIL/JpegImagePlugin.py::Skip
  - PIL/JpegImagePlugin.py::APP
  - PIL/JpegImagePlugin.py::COM
  - PIL/JpegImagePlugin.py::SOF
  - PIL/JpegImagePlugin.py::DQT
  - PIL/JpegImagePlugin.py::_accept
  - PIL/JpegImagePlugin.py::JpegImageFile.*
  - PIL/JpegImagePlugin.py::_getexif
  - PIL/JpegImagePlugin.py::_getmp
  - PIL/JpegImagePlugin.py::get_sampling
  - PIL/JpegImagePlugin.py::jpeg_factory
  - PIL/MpoImagePlugin.py::MpoImageFile.*
  - PIL/Image.py::Exif._fixup*
  - PIL/Image.py::Exif._get_ifd_dict
  - PIL/Image.py::Exif._get_merged_dict
  - PIL/Image.py::Exif.load
  - PIL/Image.py::Exif.get_ifd
