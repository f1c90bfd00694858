"""Reads an ELF file with pyelftools: the header, every section and segment, and their descriptions."""

import io
from typing import Any

from elftools.common.exceptions import ELFError, ELFRelocationError
from elftools.construct import Container
from elftools.elf import descriptions as words
from elftools.elf import dynamic, gnuversions, relocation, sections, segments
from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashSection, GNUHashSection

MOST_BYTES = 1 << 20
"""Of one section or segment, by its declared size."""
MOST_SEEKS = 5000
"""Bounds the work on huge counts and circular chains. Generated files need a few hundred."""
NEED_ADDENDS = ("EM_AARCH64", "EM_PPC64", "EM_S390")
"""Machines for which pyelftools can apply only RELA entries."""


class BoundedStream(io.BytesIO):
    seeks = 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self.seeks += 1
        if self.seeks > MOST_SEEKS or offset >= 1 << 62:
            raise ELFError(f"more than {MOST_SEEKS} seeks, or one beyond any file")
        return super().seek(offset, whence)


def plain(value: Any) -> Any:
    if isinstance(value, Container):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    if isinstance(value, sections.Attribute):
        return [value.tag, plain(value.value), value.extra, repr(value)]
    return value


def contents(part: Any, size: int) -> bytes:
    if size > MOST_BYTES:
        raise ELFError(f"more than {MOST_BYTES} bytes in one section or segment")
    return part.data()


def symbol(one: Any) -> list[Any]:
    kind = [words.describe_symbol_type(one["st_info"]["type"]), words.describe_symbol_bind(one["st_info"]["bind"])]
    place = [words.describe_symbol_other(one["st_other"]), words.describe_symbol_shndx(one["st_shndx"])]
    return [one.name, plain(one.entry), kind, place]


def symbols(table: Any) -> dict[str, Any]:
    found = [symbol(one) for one in table.iter_symbols()]
    return {"all": found, "by_name": [[one.name for one in table.get_symbol_by_name(f[0])] for f in found[-1:]]}


def hashed(table: Any, elf: ELFFile) -> dict[str, Any]:
    names = [one.name for one in elf.get_section(table["sh_link"]).iter_symbols()]
    hits = {name: table.get_symbol(name) for name in [*names, "absent"]}
    found = {name: hit and hit["st_value"] for name, hit in hits.items()}
    return {"params": plain(table.params), "count": table.get_number_of_symbols(), "found": found}


def relocations(table: Any, elf: ELFFile) -> list[Any]:
    found = list(table.iter_relocations())
    if isinstance(table, relocation.RelrRelocationTable):
        last = [table.get_relocation(table.num_relocations() - 1)["r_offset"]] if found else []
        return [[one["r_offset"] for one in found], last]
    described = [words.describe_reloc_type(one["r_info_type"], elf) for one in found]
    return [table.is_RELA(), [plain(one.entry) for one in found], described]


def relocated(section: Any, elf: ELFFile) -> Any:
    handler = relocation.RelocationHandler(elf)
    table = handler.find_relocations_for_section(section)
    if table is None or (elf["e_machine"] in NEED_ADDENDS and not table.is_RELA()):
        return None
    stream = BoundedStream(section.data())
    try:
        handler.apply_section_relocations(stream, table)
    except ELFRelocationError as error:
        # pyelftools applies only the few types that debugging data needs: the file is not at fault.
        return [stream.getvalue(), str(error)]
    return stream.getvalue()


def tags(table: Any) -> list[Any]:
    flags = {"DT_FLAGS": words.describe_dt_flags, "DT_FLAGS_1": words.describe_dt_flags_1}
    flags["DT_MIPS_FLAGS"] = words.describe_rh_flags
    return [[tag["d_tag"], str(tag), flags.get(tag["d_tag"], int)(tag["d_val"])] for tag in table.iter_tags()]


def notes(part: Any, elf: ELFFile) -> list[Any]:
    found = list(part.iter_notes())
    if elf["e_type"] == "ET_CORE":  # describe_note() does not know the notes of core files.
        return plain(found)
    return [[plain(note), words.describe_note(note, elf["e_machine"])] for note in found]


def versions(section: Any) -> dict[str, Any]:
    needs = isinstance(section, gnuversions.GNUVerNeedSection)
    found = []
    for version, auxiliaries in section.iter_versions():
        flags = None if needs else words.describe_ver_flags(version["vd_flags"])
        names = [[one.name, plain(one.entry)] for one in auxiliaries]
        found.append([version.name, plain(version.entry), flags, names])
    second = section.get_version(2)
    return {"all": found, "second": second and plain(second[0].entry), "indexed": needs and section.has_indexes()}


def attributes(section: Any) -> list[Any]:
    arm = isinstance(section, sections.ARMAttributesSection)
    describe = words.describe_attr_tag_arm if arm else words.describe_attr_tag_riscv
    found: list[Any] = []
    for vendor in section.iter_subsections():
        scopes = []
        for scope in vendor.iter_subsubsections():
            described = [[plain(one), describe(one.tag, one.value, one.extra)] for one in scope.iter_attributes()]
            scopes.append([repr(scope), described, scope.num_attributes, plain(scope.attributes)])
        # These lists and counts lose their place in the stream when there is more than one entry.
        counts = [vendor.num_subsubsections, len(vendor.subsubsections)] if len(scopes) == 1 else None
        found.append([repr(vendor), scopes, counts])
    return [found, [section.num_subsections, len(section.subsections)] if len(found) == 1 else None]


def section_details(section: Any, elf: ELFFile) -> Any:
    match section:
        case sections.SymbolTableSection():
            return symbols(section)
        case sections.SymbolTableIndexSection():
            return [section.get_section_index(index) for index in range(section.data_size // 4)]
        case sections.SUNWSyminfoTableSection():
            return [
                [
                    one.name,
                    words.describe_symbol_boundto(one["si_boundto"]),
                    words.describe_syminfo_flags(one["si_flags"]),
                ]
                for one in section.iter_symbols()
            ]
        case gnuversions.GNUVerSymSection():
            return [[one.name, one["ndx"]] for one in section.iter_symbols()]
        case gnuversions.GNUVersionSection():
            return versions(section)
        case relocation.RelocationSection() | relocation.RelrRelocationSection():
            return relocations(section, elf)
        case ELFHashSection() | GNUHashSection():
            return hashed(section, elf)
        case dynamic.DynamicSection():
            return tags(section)
        case sections.NoteSection():
            return notes(section, elf)
        case sections.StabSection():
            return plain(list(section.iter_stabs()))
        case sections.AttributesSection():
            return attributes(section)
    return relocated(section, elf) if section.name == ".text" and elf["e_type"] == "ET_REL" else None


def read_section(section: Any, elf: ELFFile) -> dict[str, Any]:
    return {
        "name": section.name,
        "header": plain(section.header),
        "described": [words.describe_sh_type(section["sh_type"]), words.describe_sh_flags(section["sh_flags"])],
        "alignment": section.data_alignment,
        "data": None if section.is_null() else contents(section, max(section.data_size, section["sh_size"])),
        "details": section_details(section, elf),
    }


def segment_details(segment: Any, elf: ELFFile) -> Any:
    match segment:
        case segments.InterpSegment():
            return segment.get_interp_name()
        case segments.NoteSegment():
            return notes(segment, elf)
        case dynamic.DynamicSegment():
            tables = {name: relocations(table, elf) for name, table in segment.get_relocation_tables().items()}
            return {"count": segment.num_tags(), "tags": tags(segment), "symbols": symbols(segment), "tables": tables}
    return None


def read_segment(segment: Any, all_sections: list[Any], elf: ELFFile) -> dict[str, Any]:
    return {
        "header": plain(segment.header),
        "described": [words.describe_p_type(segment["p_type"]), words.describe_p_flags(segment["p_flags"])],
        "data": contents(segment, segment["p_filesz"]),
        "sections": [section.name for section in all_sections if segment.section_in_segment(section)],
        "details": segment_details(segment, elf),
    }


def described_header(elf: ELFFile) -> list[str]:
    ident = elf["e_ident"]
    return [
        words.describe_ei_class(ident["EI_CLASS"]),
        words.describe_ei_data(ident["EI_DATA"]),
        words.describe_ei_version(ident["EI_VERSION"]),
        words.describe_ei_osabi(ident["EI_OSABI"]),
        words.describe_e_type(elf["e_type"], elf),
        words.describe_e_machine(elf["e_machine"]),
        words.describe_e_version_numeric(elf["e_version"]),
        elf.get_machine_arch(),
    ]


def read(data: bytes) -> dict[str, Any]:
    with ELFFile(BoundedStream(data)) as elf:
        all_sections = list(elf.iter_sections())
        return {
            "header": plain(elf.header),
            "described": described_header(elf),
            "sections": [read_section(section, elf) for section in all_sections],
            "segments": [read_segment(segment, all_sections, elf) for segment in elf.iter_segments()],
            "text_index": elf.get_section_index(".text"),
            "entry_offset": next(elf.address_offsets(elf["e_entry"]), None),
            "debugging": [elf.has_dwarf_info(), elf.has_dwarf_link(), plain(elf.get_dwarf_link())],
        }
