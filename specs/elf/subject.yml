library: pyelftools
sources: [elftools.elf]
# pyelftools passes on what zlib raises.
rejects: [elftools.common.exceptions.ELFError, zlib.error]
# All of elftools.elf but the methods of ELFFile that load DWARF or ARM unwind tables, which are other formats.
reading:
  - "elftools/elf/descriptions.py"
  - "elftools/elf/dynamic.py"
  - "elftools/elf/gnuversions.py"
  - "elftools/elf/hash.py"
  - "elftools/elf/notes.py"
  - "elftools/elf/relocation.py"
  - "elftools/elf/sections.py"
  - "elftools/elf/segments.py"
  - "elftools/elf/structs.py"
  - "elftools/elf/elffile.py::ELFFile.__*"
  - "elftools/elf/elffile.py::ELFFile.load_from_path"
  - "elftools/elf/elffile.py::ELFFile.close"
  - "elftools/elf/elffile.py::ELFFile.num_*"
  - "elftools/elf/elffile.py::ELFFile.iter_*"
  - "elftools/elf/elffile.py::ELFFile.has_*"
  - "elftools/elf/elffile.py::ELFFile.address_offsets"
  - "elftools/elf/elffile.py::ELFFile.get_se*"
  - "elftools/elf/elffile.py::ELFFile.get_shstrndx"
  - "elftools/elf/elffile.py::ELFFile.get_machine_arch"
  - "elftools/elf/elffile.py::ELFFile.get_dwarf_link"
  - "elftools/elf/elffile.py::ELFFile._get_*"
  - "elftools/elf/elffile.py::ELFFile._make_*"
  - "elftools/elf/elffile.py::ELFFile._se*"
  - "elftools/elf/elffile.py::ELFFile._identify_file"
  - "elftools/elf/elffile.py::ELFFile._parse_elf_header"
