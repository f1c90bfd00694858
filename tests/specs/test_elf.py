import io
import runpy
import struct
from pathlib import Path

import pytest
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/elf/harness.py"))["read"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:elf").model())


def inputs(generator, *terms, count=4):
    return [generator.make(Recipe(0, Slice.of(terms), index)).data for index in range(count)]


def files(generator, *terms, count=4):
    return [ELFFile(io.BytesIO(data)) for data in inputs(generator, *terms, count=count)]


def types(elf):
    return {section["sh_type"] for section in elf.iter_sections()}


@pytest.mark.parametrize(
    ("value", "opposite", "wanted"),
    [
        ("symbols=symtab", "symbols=no_symtab", {"SHT_SYMTAB", "SHT_DYNSYM"}),
        ("notes=note", "notes=no_note", {"SHT_NOTE"}),
        ("symtab=dynamic", "symtab=object_file", {"SHT_DYNAMIC"}),
        ("relocations=rela", "relocations=rel", {"SHT_RELA"}),
    ],
)
def test_a_section_is_there_only_with_its_value(generator, value, opposite, wanted):
    assert all(types(elf) & wanted for elf in files(generator, "file=with_sections", value))
    assert not any(types(elf) & wanted for elf in files(generator, opposite, count=12))


@pytest.mark.parametrize(("elf_class", "bits"), [("elf32", 32), ("elf64", 64)])
@pytest.mark.parametrize("order", ["little", "big"])
def test_relocations_name_a_symbol_in_each_class_and_order(generator, elf_class, bits, order):
    terms = ["architecture=mips", f"elf_class={elf_class}", f"byte_order={order}", "symtab=object_file"]
    for elf in files(generator, *terms, "relocations=rela", "addend!=positive_addend", count=2):
        assert (elf.elfclass, elf.little_endian) == (bits, order == "little")
        for entry in elf.get_section_by_name(".rela.text").iter_relocations():
            assert entry["r_info_sym"] < elf.get_section_by_name(".symtab").num_symbols()
            assert entry["r_addend"] < 0


def test_both_hash_tables_find_every_defined_symbol(generator):
    terms = ["symtab=dynamic", "hash_tables=both_hashes", "dynamic_symbol_list.global_symbol=present"]
    for elf in files(generator, *terms, "architecture=powerpc64", "definition!=undefined"):
        for name in (".hash", ".gnu.hash"):
            table = elf.get_section_by_name(name)
            symbols = list(elf.get_section_by_name(".dynsym").iter_symbols())
            assert table.get_number_of_symbols() == len(symbols)
            assert all(table.get_symbol(symbol.name).name == symbol.name for symbol in symbols[1:])


def test_the_dynamic_segment_leads_to_what_the_sections_hold(generator):
    for data in inputs(generator, "symtab=dynamic", "hash_tables=gnu_hash", "relocations=rel", count=3):
        found = read(data)
        sections = {section["name"]: section["details"] for section in found["sections"]}
        (segment,) = [one["details"] for one in found["segments"] if one["header"]["p_type"] == "PT_DYNAMIC"]
        assert segment["symbols"] == sections[".dynsym"]
        assert list(segment["tables"].values()) == [sections.get(".rel.dyn") or sections[".rel.plt"]]


def test_extended_numbers_are_in_the_first_section(generator):
    for elf in files(generator, "file=with_sections", "numbering=extended_name_index"):
        assert (elf["e_shnum"], elf["e_shstrndx"]) == (0, 0xFFFF)
        assert elf.get_section(elf.num_sections() - 1).name == ".shstrtab"


def test_a_compressed_section_has_its_declared_size(generator):
    for elf in files(generator, "section=compressed"):
        section = elf.get_section_by_name(".packed")
        assert section.compressed
        assert len(section.data()) == section.data_size


def test_a_huge_section_is_refused(generator):
    (data,) = inputs(generator, "architecture=aarch64", "byte_order=little", "section_type=nobits", count=1)
    elf = ELFFile(io.BytesIO(data))
    changed = bytearray(data)
    struct.pack_into("<Q", changed, elf["e_shoff"] + 64 * elf.get_section_index(".bss") + 32, 1 << 40)
    with pytest.raises(ELFError, match="bytes in one section"):
        read(bytes(changed))
