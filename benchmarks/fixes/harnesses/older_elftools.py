"""Goes before the bundled harness, which is written for newer releases of pyelftools."""

import inspect

from elftools.elf import descriptions, elffile

if not hasattr(elffile.ELFFile, "has_dwarf_link"):
    elffile.ELFFile.has_dwarf_link = elffile.ELFFile.get_dwarf_link = lambda _elf: None
if len(inspect.signature(_describe_note := descriptions.describe_note).parameters) == 1:
    descriptions.describe_note = lambda note, _machine: _describe_note(note)
