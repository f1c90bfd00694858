# ELF files, after the System V gABI, the GNU and Solaris extensions and some processor supplements.
#
# The grammar draws a draft: a list of named items whose fields are big-endian and 64 bits wide.
# elf() converts them to the file's class and byte order, and adds string tables, indexes and offsets.
# `FORMAT:` before data lists its fields in struct's letters (Q is an address); what follows them is kept as it is.
#
# Left out: DWARF and unwind tables, which are formats of their own, and meaningful machine code.
# As in the gABI, any machine may have either form of relocation. Extended numbering is used for small numbers.
# A branch that is written twice is drawn twice as often.

import struct
import zlib

<start> ::= <any_bytes> := elf(<file>)
<any_bytes> ::= rb"[\x00-\xff]*"

<file> ::= <with_sections> | <with_sections> | <with_sections> | <with_sections> | <with_sections> | <with_sections> | <with_sections> | <unusual>
<unusual> ::= <without_sections> | <without_sections> | <without_sections> | <without_sections> | <without_sections> | <special>
<with_sections> ::= <notes> <os_abi> <section_table> <symbols> <other_sections>
<without_sections> ::= <machine> <os_abi> <segments_only>
<segments_only> ::= <core> | <core> | <core> | <bare_executable> | <bare_dynamic>
<bare_executable> ::= <executable> <text>
<bare_dynamic> ::= <text> <dynamic_linking>
<special> ::= <header_only> | <powerpc64_object> | <extended_segment_count> | <seldom_supported>
<powerpc64_object> ::= <local_entry_point> <section_table> <relocatable> <text>
<header_only> ::= <machine> <os_abi> <relocatable>
<extended_segment_count> ::= <machine> <os_abi> <executable> <text> <segment_count_in_section>
<segment_count_in_section> ::= <any_bytes> := item(b"options", b"phnum ")
# Legal, but refused by some readers. Together they make under 1% of all inputs.
<seldom_supported> ::= <zstd_compressed> | <later_riscv_attributes>
<zstd_compressed> ::= <plain_object> <zstd_section>
<later_riscv_attributes> ::= <plain_object> <later_riscv_section>
<plain_object> ::= <any_bytes> := item(b"machine", b"\x02\x01\x00\xf3" + bytes(12)) + item(b"os_abi", bytes(2)) + item(b"type", b"\x01") + item(b"options")

# Identification

<target> ::= <any_machine> | <any_machine> | <any_machine> | <any_machine> | <any_machine> | <with_attributes>
<any_machine> ::= <machine>
<with_attributes> ::= <arm_attributes> | <arm_attributes> | <riscv_attributes>
<machine> ::= <any_bytes> := item(b"machine", <architecture>)
# Class, byte order, e_machine, e_flags, and the relocation types for a word, an address, a PC-relative word and one more.
<architecture> ::= <x86_64> | <i386> | <arm> | <aarch64> | <mips> | <powerpc> | <powerpc64> | <s390x> | <riscv> | <loongarch> | <bpf> | <sparc64>
<x86_64> ::= <elf_class> <little> b"\x00\x3e\x00\x00\x00\x00\x00\x0a\x00\x01\x00\x02\x00" rb"[\x0b\x0c\x0e]"
<i386> ::= b"\x01" <little> b"\x00\x03\x00\x00\x00\x00\x00\x01\x00\x01\x00\x02\x00" rb"[\x09\x0a]"
<arm> ::= b"\x01" <byte_order> b"\x00\x28\x05\x00" rb"[\x00\x02\x04]" b"\x00\x00\x02\x00\x02\x00\x03\x00\x1c"
<aarch64> ::= b"\x02" <byte_order> b"\x00\xb7\x00\x00\x00\x00\x01\x02\x01\x01\x01\x05\x01\x1b"
<mips> ::= <elf_class> <byte_order> b"\x00\x08\x80\x00\x00\x07\x00\x02\x00\x12\x00\xf8\x00" rb"[\x04-\x06]"
<powerpc> ::= b"\x01" <big> b"\x00\x14\x00\x00\x00\x00\x00\x01\x00\x01\x00\x1a\x00\x0a"
<powerpc64> ::= b"\x02" <byte_order> b"\x00\x15\x00\x00\x00\x02\x00\x01\x00\x26\x00\x1a\x00\x2c"
<s390x> ::= b"\x02" <big> b"\x00\x16\x00\x00\x00\x00\x00\x04\x00\x16\x00\x05\x00\x13"
<riscv> ::= <elf_class> <little> b"\x00\xf3\x00\x00\x00\x05\x00\x01\x00\x02\x00\x39\x00\x23"
<loongarch> ::= b"\x02" <little> b"\x01\x02\x00\x00\x00\x43\x00\x01\x00\x02\x00\x63\x00" rb"[\x2f\x30\x32-\x35\x37\x38]"
<bpf> ::= b"\x02" <byte_order> b"\x00\xf7\x00\x00\x00\x00\x00\x03\x00\x02\x00\x0a\x00\x01"
<sparc64> ::= b"\x02" <big> b"\x00\x2b\x00\x00\x00\x02\x00\x03\x00\x20\x00\x06\x00\x07"
<elf_class> ::= <elf32> | <elf64>
<elf32> ::= b"\x01"
<elf64> ::= b"\x02"
<byte_order> ::= <little> | <big>
<little> ::= b"\x01"
<big> ::= b"\x02"

<os_abi> ::= <any_bytes> := item(b"os_abi", <system>)
<system> ::= <system_v> | <system_v> | <system_v> | <system_v> | <gnu> | <gnu> | <bsd> | <solaris>
<system_v> ::= b"\x00\x00"
<gnu> ::= rb"\x03[\x00-\x03]"
<bsd> ::= rb"[\x02\x09\x0c]\x00"
<solaris> ::= b"\x06\x01"

<section_table> ::= <any_bytes> := item(b"options", <table_position>, <numbering>)
<table_position> ::= <after_data> | <after_data> | <before_data>
<after_data> ::= b""
<before_data> ::= b"early_table "
<numbering> ::= <ordinary_numbers> | <ordinary_numbers> | <ordinary_numbers> | <extended_count> | <extended_name_index>
<ordinary_numbers> ::= b""
<extended_count> ::= b"shnum "
<extended_name_index> ::= b"shnum shstrndx "

# Kinds of file. <symtab> stands for a symbol table of either type, and all that needs one.

<symbols> ::= <no_symtab> | <symtab>
<no_symtab> ::= <relocatable> | <relocatable> | <executable_without_symbols>
<executable_without_symbols> ::= <executable> <text>
<symtab> ::= <object_file> | <object_file> | <static_executable> | <dynamic>
<object_file> ::= <relocatable> <text> <static_symbols> <relocations>? <group>?
<static_executable> ::= <executable> <text> <static_symbols>
<dynamic> ::= <text> <dynamic_linking> <dynamic_extra>
<dynamic_extra> ::= <stripped> | <stripped> | <unstripped> | <syminfo>
<stripped> ::= b""
<unstripped> ::= <static_symbols>

<relocatable> ::= <any_bytes> := item(b"type", b"\x01")
<executable> ::= <executable_type> <segments>
<executable_type> ::= <any_bytes> := item(b"type", b"\x02")
<shared_object> ::= <shared_type> <segments>
<shared_type> ::= <any_bytes> := item(b"type", b"\x03")

# Segments. Those for loading, notes, TLS and dynamic linking follow from the sections.

<segments> ::= <extra_segment>{0,2}
<extra_segment> ::= <any_bytes> := item(b"segment", <segment_type>)
# Type and flags.
<segment_type> ::= <phdr> | <gnu_stack> | <gnu_relro> | <null_segment> | <os_segment> | <processor_segment>
<phdr> ::= b"\x00\x00\x00\x06\x04"
<gnu_stack> ::= b"\x64\x74\xe5\x51" rb"[\x06\x07]"
<gnu_relro> ::= b"\x64\x74\xe5\x52\x04"
<null_segment> ::= b"\x00\x00\x00\x00\x00"
<os_segment> ::= rb"\x61[\x00-\xff]{3}[\x00-\x07]"
<processor_segment> ::= rb"\x70\x00\x00[\x00-\x01\x10]\x04"

# Sections: type, flags, alignment, entry size, name, data.

<text> ::= <any_bytes> := item(b"section", b"\x00\x00\x00\x01\x00\x00\x00\x06\x04\x00.text\x00:", <code>)
<code> ::= rb"[\x00-\xff]{16}"
<other_sections> ::= <no_other_section> | <some_other_sections>
<no_other_section> ::= b""
<some_other_sections> ::= <section>{1,2}
<section> ::= <plain_section> | <plain_section> | <plain_section> | <plain_section> | <compressed> | <stabs> | <debug_link>
<plain_section> ::= <any_bytes> := item(b"section", <section_type>)
<section_type> ::= <progbits> | <nobits> | <tls_data> | <tls_nobits> | <merged_strings> | <function_array> | <string_table> | <inactive> | <vendor_section>
<progbits> ::= b"\x00\x00\x00\x01" rb"(\x00\x00\x00[\x00\x02\x03\x06]|\x80\x00\x00\x00)" <alignment> b"\x00" <section_name> b":" <data>
<nobits> ::= b"\x00\x00\x00\x08\x00\x00\x00\x03" <alignment> b"\x00.bss\x00:" rb"\x00{0,40}"
<tls_data> ::= b"\x00\x00\x00\x01\x00\x00\x04\x03\x04\x00.tdata\x00:" <data>
<tls_nobits> ::= b"\x00\x00\x00\x08\x00\x00\x04\x03\x04\x00.tbss\x00:" rb"\x00{1,16}"
<merged_strings> ::= b"\x00\x00\x00\x01\x00\x00\x00\x30\x01\x01.comment\x00:" rb"([ -~]{0,12}\x00){1,2}"
<function_array> ::= rb"\x00\x00\x00(\x0e\x00\x00\x00\x03\x08\x08\.init|\x0f\x00\x00\x00\x03\x08\x08\.fini)" b"_array\x00Q:" <address>
<string_table> ::= b"\x00\x00\x00\x03\x00\x00\x00\x00\x01\x00.strings\x00:" rb"(\x00([a-z]{1,6}\x00){0,2})?"
<inactive> ::= b"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00:"
<vendor_section> ::= rb"[\x61\x71\x80\xff][\x00-\xff]{3}[\x00\x10]\x00\x00\x00\x01\x00" <section_name> b":" <data>
<alignment> ::= rb"[\x00\x01\x02\x04\x08\x10\x40]"
<section_name> ::= rb"(\.data|\.rodata|\.data\.[a-z]{1,8}|[a-z_]{1,8}|\.caf\xc3\xa9|\.x{70}|)\x00"
<data> ::= rb"([\x00-\xff]{1,24})?"
<address> ::= rb"(\x00{6}[\x00-\xff]{2}|[\x00-\xff]{8}|\x00{8}|\xff{8})"
<word> ::= rb"[\x00-\xff]{4}"

<compressed> ::= <any_bytes> := item(b"compressed", b"\x01", <alignment>, <uncompressed>)
<uncompressed> ::= rb"([\x00-\xff]{0,16}|(abc){90})"
<zstd_section> ::= <any_bytes> := item(b"compressed", b"\x02\x01", <word>)
<stabs> ::= <any_bytes> := item(b"stabs", <stab_entries>)
<stab_entries> ::= rb"(\x00\x00\x00\x01[\x24\x44\x64\x80]\x00[\x00-\xff]{6}){1,3}"
<debug_link> ::= <any_bytes> := item(b"debug_link", <word>, <debug_file>)
<debug_file> ::= rb"[a-z]{1,4}\.debug"
<group> ::= <any_bytes> := item(b"group", <group_flags>)
<group_flags> ::= rb"[\x00\x01]"

# Symbols: binding, type, section index, visibility, value, size, name.

<static_symbols> ::= <any_bytes> := item(b"symtab", <symbol_names>, <static_symbol_list>)
<symbol_names> ::= <own_string_table> | <own_string_table> | <shared_with_section_names>
<own_string_table> ::= b"o"
<shared_with_section_names> ::= b"s"
<static_symbol_list> ::= <local_symbol>{0,2} <global_symbol>{0,2} <xindex_symbol>?
<local_symbol> ::= <any_bytes> := item(b"symbol", b"\x00", <local_kind>)
<local_kind> ::= <file_symbol> | <section_symbol> | <local_definition>
<file_symbol> ::= b"\x04\xff\xf1\x00" rb"\x00{12}[a-z]{1,6}\.c"
<section_symbol> ::= b"\x03\x00\x01\x00" rb"\x00{12}"
<local_definition> ::= <defined> <symbol_details>
<global_symbol> ::= <any_bytes> := item(b"symbol", <binding>, <definition>, <symbol_details>)
<xindex_symbol> ::= <any_bytes> := item(b"symbol", b"\x01\x02\xff\xff", <symbol_details>)
<binding> ::= <global_binding> | <global_binding> | <weak> | <gnu_unique>
<global_binding> ::= b"\x01"
<weak> ::= b"\x02"
<gnu_unique> ::= b"\x0a"
<definition> ::= <defined> | <defined> | <defined> | <undefined> | <absolute> | <common>
<defined> ::= <symbol_type> b"\x00\x01"
<undefined> ::= rb"[\x00-\x02\x06]\x00\x00"
<absolute> ::= rb"[\x00\x01]\xff\xf1"
<common> ::= rb"[\x01\x05]\xff\xf2"
<symbol_type> ::= <untyped> | <object> | <function> | <gnu_ifunc>
<untyped> ::= b"\x00"
<object> ::= b"\x01"
<function> ::= b"\x02"
<gnu_ifunc> ::= b"\x0a"
<symbol_details> ::= <visibility> <address> <word> <symbol_name>
<visibility> ::= <default_visibility> | <default_visibility> | <default_visibility> | <internal> | <hidden> | <protected>
<default_visibility> ::= b"\x00"
<internal> ::= b"\x01"
<hidden> ::= b"\x02"
<protected> ::= b"\x03"
<symbol_name> ::= <short_name> | <short_name> | <long_name> | <utf8_name>
<short_name> ::= rb"([ab]{1,2}|main|[a-z_]{1,6})"
<long_name> ::= rb"_ZN[a-zA-Z0-9]{6,70}"
<utf8_name> ::= rb"[a-z]{0,2}(\xc3[\xa0-\xbf]|\xe4\xb8[\x80-\xbf]){1,2}"

# Relocations: offset in .text, symbol, column of the machine's types, addend.

<relocations> ::= <rel> | <rela>
<rel> ::= <any_bytes> := item(b"rel", <rel_entries>)
<rela> ::= <any_bytes> := item(b"rela", <rela_entries>)
<rel_entries> ::= <relocation>{1,3}
<rela_entries> ::= <relocation_with_addend>{1,3}
<relocation_with_addend> ::= <relocation> <addend>
<relocation> ::= rb"[\x00\x04\x08][\x00-\x07]" <relocation_type>
<relocation_type> ::= <no_operation> | <absolute_word> | <absolute_address> | <pc_relative> | <machine_specific>
<no_operation> ::= b"\x00"
<absolute_word> ::= b"\x01"
<absolute_address> ::= b"\x02"
<pc_relative> ::= b"\x03"
<machine_specific> ::= b"\x04"
<addend> ::= <positive_addend> | <negative_addend>
<positive_addend> ::= rb"(\x00{7}[\x01-\xff]|[\x01-\x7f][\x00-\xff]{3}[\x01-\x7f][\x00-\xff]{3})"
<negative_addend> ::= rb"(\xff{7}[\x00-\xff]|\x80\x00\x00\x00\x80\x00\x00\x00)"
<relr> ::= <any_bytes> := item(b"relr", <relr_entries>)
<relr_entries> ::= <relr_run>{0,2}
<relr_run> ::= rb"\x00{6}[\x00-\xff][\x00\x08\x10\xf8]" <relr_bitmap>{0,2}
<relr_bitmap> ::= rb"[\x00\x80]\x00{3}[\x00\x80]\x00\x00[\x01\x03\x05\x0f\x81]"

# Dynamic linking

<dynamic_linking> ::= <dynamic_type> <dynamic_symbols> <hash_tables> <versions> <dynamic_relocations> <dynamic_entry>{0,2} <spare_entries>?
<dynamic_type> ::= <shared_object> | <shared_object> | <dynamic_executable> | <position_independent_executable>
<dynamic_executable> ::= <executable> <interpreter>
<position_independent_executable> ::= <shared_object> <interpreter> <pie_flag>
<pie_flag> ::= <any_bytes> := item(b"entry", b"\x6f\xff\xff\xfb#\x08\x00\x00\x00")
<interpreter> ::= <any_bytes> := item(b"section", b"\x00\x00\x00\x01\x00\x00\x00\x02\x01\x00.interp\x00:", <interpreter_path>)
<interpreter_path> ::= rb"/lib(64)?/ld-[a-z]{1,6}\.so\.[12]\x00"
<dynamic_symbols> ::= <any_bytes> := item(b"dynsym", <dynamic_symbol_list>)
<dynamic_symbol_list> ::= <global_symbol>{0,3}
<hash_tables> ::= <sysv_hash> | <gnu_hash> | <both_hashes> | <no_hash>
<both_hashes> ::= <sysv_hash> <gnu_hash>
<no_hash> ::= b""
<sysv_hash> ::= <any_bytes> := item(b"hash", <bucket_count>)
<gnu_hash> ::= <any_bytes> := item(b"gnu_hash", <bucket_count>, <bloom_filter>)
<bucket_count> ::= rb"[\x01-\x03]"
# Words and shift.
<bloom_filter> ::= rb"[\x01\x02][\x00\x05\x06\x1a]"
<dynamic_relocations> ::= <no_relocations> | <at_load_time> | <lazy_binding> | <relr>
<no_relocations> ::= b""
<at_load_time> ::= <relocations>
<lazy_binding> ::= <relocations> <in_plt>
<in_plt> ::= <any_bytes> := item(b"plt")
<spare_entries> ::= <any_bytes> := item(b"spare_entries")
<syminfo> ::= <any_bytes> := item(b"syminfo", <syminfo_entry>)
<syminfo_entry> ::= rb"\xff[\xfd-\xff]\x00[\x01\x04\x08\x11\x40]"

# A tag, and then `$` and a string or `#` and a number.
<dynamic_entry> ::= <any_bytes> := item(b"entry", <dynamic_tag>)
<dynamic_tag> ::= <needed> | <soname> | <search_path> | <filter> | <flags> | <flags_1> | <marker_tag> | <vendor_tag>
<needed> ::= b"\x00\x00\x00\x01$" <library>
<soname> ::= b"\x00\x00\x00\x0e$" <library>
<search_path> ::= rb"\x00\x00\x00[\x0f\x1d]\x24(\x24ORIGIN(:/lib)?|/caf\xc3\xa9|)"
<filter> ::= rb"\x7f\xff\xff[\xfd\xff]\x24" <library>
<flags> ::= b"\x00\x00\x00\x1e#\x00\x00\x00" rb"[\x00-\x1f]"
<flags_1> ::= b"\x6f\xff\xff\xfb#\x00" rb"[\x00-\xff]{3}"
<marker_tag> ::= rb"\x00\x00\x00[\x10\x15\x16\x18]#\x00{4}"
<vendor_tag> ::= rb"(\x61\x00\x00[\x00-\xff]|\x70\x00\x00[\x01\x05])#\x00\x00\x00[\x00-\xff]"
<library> ::= rb"lib[a-z]{1,5}\.so(\.[0-9])?"

<versions> ::= <unversioned> | <unversioned> | <version_definitions> | <version_needs> | <definitions_and_needs>
<unversioned> ::= b""
<definitions_and_needs> ::= <version_definitions> <version_needs>
<version_definitions> ::= <base_version> <version_definition>{0,2}
# Flags, name, and the names of its parents.
<base_version> ::= <any_bytes> := item(b"verdef", b"\x01", <library>)
<version_definition> ::= <any_bytes> := item(b"verdef", <version>, <parents>)
<parents> ::= <parent_version>?
<parent_version> ::= rb" V_[0-9]"
<version_needs> ::= <version_need>{1,2}
<version_need> ::= <any_bytes> := item(b"verneed", <library>, <needed_versions>)
<needed_versions> ::= rb"( [\x00\x02]V_[0-9]\.[0-9]{1,2}){1,2}"
<version> ::= rb"[\x00\x02]V_[0-9]\.[0-9]{1,2}"

# Notes: type, owner, descriptor. Some belong to one machine, so the machine is drawn here.

<notes> ::= <no_note> | <no_note> | <note>
<no_note> ::= <target>
<note> ::= <generic_notes> | <generic_notes> | <generic_notes> | <generic_notes> | <x86_properties> | <aarch64_properties>
<generic_notes> ::= <target> <note_section>
<note_section> ::= <any_bytes> := item(b"notes", <note_entries>)
<note_entries> ::= <note_entry>{1,3}
<note_entry> ::= <plain_note> | <plain_note> | <plain_note> | <property_note>
<plain_note> ::= <any_bytes> := item(b"note", <note_type>)
<note_type> ::= <abi_tag> | <build_id> | <gold_version> | <android_ident> | <vendor_note> | <ownerless_note>
<abi_tag> ::= b"\x00\x00\x00\x01GNU\x00IIII:" rb"\x00\x00\x00[\x00-\x05](\x00\x00\x00[\x00-\x20]){3}"
<build_id> ::= b"\x00\x00\x00\x03GNU\x00:" rb"([\x00-\xff]{20}|[\x00-\xff]{1,16})"
<gold_version> ::= b"\x00\x00\x00\x04GNU\x00:" rb"gold 1\.[0-9]{1,2}\x00?"
<android_ident> ::= b"\x00\x00\x00\x01Android\x00I:\x00\x00\x00" rb"[\x10-\x24]"
<vendor_note> ::= rb"(\x00\x00\x00[\x00-\x05]|[\x80-\xff]{4})[a-z]{1,8}\x00:" <data>
<ownerless_note> ::= b"\x00\x00\x00\x00\x00:" <data>
<property_note> ::= <any_bytes> := item(b"properties", <properties>)
<properties> ::= <property>{1,2}
<property> ::= <any_bytes> := item(b"property", <property_type>)
<property_type> ::= <stack_size> | <no_copy_on_protected> | <unknown_property>
<stack_size> ::= b"\x00\x00\x00\x01Q:" <address>
<no_copy_on_protected> ::= b"\x00\x00\x00\x02:"
<unknown_property> ::= rb"[\x01\xd0\xe0]\x00\x00[\x10-\xff]:[\x00-\xff]{0,9}"

<core> ::= <core_type> <core_notes> <memory>?
<core_type> ::= <any_bytes> := item(b"type", b"\x04")
<memory> ::= <text>
<core_notes> ::= <any_bytes> := item(b"notes", <core_note_entries>)
<core_note_entries> ::= <core_note>{1,3}
<core_note> ::= <process_info> | <mapped_files> | <thread_state>
# State, flags, user, group, four process ids, command and arguments.
<process_info> ::= <any_bytes> := item(b"process_info", <process_fields>)
<process_fields> ::= rb"(\x00R\x00|\x01S\x00|\x04Z\x01)[\x00-\x13]" <address> rb"[\x00-\xff]{20}[a-z]{1,16}\x00[a-z -]{0,80}"
<mapped_files> ::= <any_bytes> := item(b"note", b"FILECORE\x00", <mappings>)
<mappings> ::= rb"(QQ:\x00{14}\x10\x00|QQQQQ:\x00{7}\x01\x00{6}\x10\x00(\x00{6}[\x10-\x70]\x00){3}/[a-z]{1,8}\x00|QQQQQQQQ:\x00{7}\x02\x00{6}\x10\x00(\x00{6}[\x10-\x70]\x00){6}(/[a-z]{1,8}\x00){2})"
<thread_state> ::= <any_bytes> := item(b"note", <register_note>)
<register_note> ::= rb"(\x00\x00\x00[\x01\x02\x06]CORE|SIGICORE|\x00\x00\x02\x02LINUX)\x00:[\x00-\xff]{16}"

# Processor supplements

<x86_properties> ::= <any_bytes> := with_property(<x86_64>, <x86_property>)
<x86_property> ::= rb"\xc0(\x00\x00\x02|\x01\x00\x01|\x00\x80\x02|\x01\x00\x02)I:\x00\x00\x00[\x00-\x0f]"
<aarch64_properties> ::= <any_bytes> := with_property(<aarch64>, <aarch64_property>)
<aarch64_property> ::= rb"\xc0\x00\x00\x00I:\x00\x00\x00[\x00-\x03]"

# PowerPC64 keeps the distance to a function's second entry point beside its visibility.
<local_entry_point> ::= <any_bytes> := with_symbol(<powerpc64>, <local_entry_symbol>)
<local_entry_symbol> ::= rb"\x01\x02\x00\x01[\x20\x40\x60\x62\xc0]\x00{11}\x10[a-z]{1,6}"
<arm_attributes> ::= <any_bytes> := with_attributes(<arm>, b".ARM.attributes aeabi ", <arm_scopes>)
<arm_scopes> ::= <arm_scope>{1,2}
<arm_scope> ::= <any_bytes> := item(b"scope", <scope>, <arm_attribute_list>)
<scope> ::= <file_scope> | <file_scope> | <section_scope> | <symbol_scope>
<file_scope> ::= b"\x01"
<section_scope> ::= rb"\x02\x01{1,2}\x00"
<symbol_scope> ::= rb"\x03([\x01-\x03]|\x81\x01){1,2}\x00"
<arm_attribute_list> ::= <arm_attribute>{1,3}
<arm_attribute> ::= <cpu_name> | <cpu_architecture> | <numeric_attribute> | <compatibility> | <also_compatible_with> | <no_defaults>
<cpu_name> ::= rb"([\x04\x05](Cortex-[AM][0-9])?|\x432\.09)\x00"
<cpu_architecture> ::= rb"(\x06[\x00-\x0e]|\x07[\x00ARMS])"
<numeric_attribute> ::= rb"[\x08-\x11\x13-\x1f\x22\x24\x26\x2a\x2c\x44][\x00\x01]"
<compatibility> ::= rb"\x20(\x01|\x82\x01)[a-z]{1,5}\x00"
<also_compatible_with> ::= rb"\x41\x06[\x01-\x0e]\x00"
<no_defaults> ::= b"\x40\x00"
<riscv_attributes> ::= <any_bytes> := with_attributes(<riscv>, b".riscv.attributes riscv ", <riscv_scope>)
<riscv_scope> ::= <any_bytes> := item(b"scope", <scope>, <riscv_attribute_list>)
<riscv_attribute_list> ::= rb"(\x04[\x04\x10]|\x05rv(32|64)i2p1(_m2p0)?\x00|\x08\x01){1,3}"
<later_riscv_section> ::= <any_bytes> := item(b"attributes", b".riscv.attributes riscv ", item(b"scope", b"\x01", <later_riscv_tags>))
# Unaligned access, the privileged specification's minor version, the atomic ABI, the use of x3.
<later_riscv_tags> ::= rb"(\x06[\x00\x01]|\x0a\x0b|[\x0e\x10][\x00-\x03]){1,2}"

# The draft

def item(kind, first=b"", second=b"", third=b""):
    body = bytes(first) + bytes(second) + bytes(third)
    return struct.pack(">BH", len(kind), len(body)) + kind + body

def items(draft):
    found = []
    at = 0
    while at < len(draft):
        kind, size = struct.unpack_from(">BH", draft, at)
        start = at + 3 + kind
        found.append((draft[at + 3:start], draft[start:start + size]))
        at = start + size
    return found

def with_property(machine, one):
    return item(b"machine", machine) + item(b"notes", item(b"properties", item(b"property", one)))

def with_symbol(machine, symbol):
    return item(b"machine", machine) + item(b"os_abi", bytes(2)) + item(b"symtab", b"o", item(b"symbol", symbol))

def with_attributes(machine, names, scopes):
    return item(b"machine", machine) + item(b"attributes", names, scopes)

def number(data):
    return int.from_bytes(data, "big")

# Class and byte order. A `target` is (struct's order, size of an address, e_machine, relocation types).

def pack(target, fields, values):
    if target[1] == 4:
        values = [value & 0xFFFFFFFF for value in values]
        fields = fields.replace("Q", "I")
    return struct.pack(target[0] + fields, *values)

def native(target, described):
    letters, _, data = described.partition(b":")
    fields = letters.decode()
    return pack(target, fields, struct.unpack_from(">" + fields, data)) + data[struct.calcsize(">" + fields):]

def padded(data, alignment):
    return data + bytes(-len(data) % alignment)

def intern(table, name):
    # The offset of a string, which may be the tail of another.
    if name + b"\x00" not in table:
        table.extend(name + b"\x00")
    return table.find(name + b"\x00")

def section(name, kind, flags, data, align=1, entry=0, link=None, info=0):
    return {"name": name, "type": kind, "flags": flags, "data": data, "align": align, "entry": entry, "link": link, "info": info}

# Sections that need no symbols

def plain_section(target, body):
    kind, flags, align, entry = struct.unpack_from(">IIBB", body)
    name, _, data = body[10:].partition(b"\x00")
    return section(name, kind, flags, native(target, data), align, min(entry, target[1]))

def compressed_section(target, body):
    data = body[2:]
    stream = zlib.compress(data)
    if body[0] == 2:
        # A Zstandard frame of one raw block.
        stream = b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) * 8 + 1).to_bytes(3, "little") + data
    header = pack(target, "I", [body[0]]) + bytes(target[1] - 4) + pack(target, "QQ", [len(data), body[1]])
    return section(b".packed", 1, 0x800, header + stream, target[1])

def process_info(target, body):
    values = struct.unpack_from(">QHHIIII", body, 4)
    ids = "HH" if target[2] in (3, 40) else "II"
    command, _, arguments = body[32:].partition(b"\x00")
    fields = padded(body[:4], target[1]) + pack(target, "Q" + ids + "IIII", values)
    return b"\x00\x00\x00\x03CORE\x00:" + fields + struct.pack("16s80s", command, arguments)

def note(target, kind, body):
    if kind == b"process_info":
        body = process_info(target, body)
    if kind == b"properties":
        entries = sorted([one for _, one in items(body)])
        body = b"\x00\x00\x00\x05GNU\x00:"
        for one in entries:
            data = native(target, one[4:])
            body += padded(pack(target, "II", [number(one[:4]), len(data)]) + data, target[1])
    owner, _, described = body[4:].partition(b"\x00")
    owner = owner + b"\x00" if owner else b""
    data = native(target, described)
    return pack(target, "III", [len(owner), len(data), number(body[:4])]) + padded(owner, 4) + padded(data, 4)

def note_section(target, body):
    entries = items(body)
    data = b"".join([note(target, kind, one) for kind, one in entries])
    if [kind for kind, _ in entries] == [b"properties"]:
        return section(b".note.gnu.property", 7, 2, data, target[1])
    return section(b".note", 7, 2, data, 4)

def attributes_section(target, body):
    name, vendor, scopes = body.split(b" ", 2)
    data = vendor + b"\x00"
    for _, scope in items(scopes):
        data += scope[:1] + pack(target, "I", [len(scope) + 4]) + scope[1:]
    return section(name, 0x70000003, 0, b"A" + pack(target, "I", [len(data) + 4]) + data)

def own_sections(target, kind, body):
    if kind == b"section":
        return [plain_section(target, body)]
    if kind == b"compressed":
        return [compressed_section(target, body)]
    if kind == b"notes":
        return [note_section(target, body)]
    if kind == b"attributes":
        return [attributes_section(target, body)]
    if kind == b"debug_link":
        return [section(b".gnu_debuglink", 1, 0, padded(body[4:] + b"\x00", 4) + body[:4], 4)]
    if kind == b"stabs":
        data = native(target, b"IBBHI" * (len(body) // 12) + b":" + body)
        return [section(b".stab", 1, 0, data, 4, 12, b".stabstr"), section(b".stabstr", 3, 0, b"\x00a.c\x00")]
    return []

# Symbols, hash tables and versions. A symbol is its draft: the name starts at byte 17.

def symbol_table(target, symbols, strings, text_index):
    data = bytes(8 + 2 * target[1])
    for symbol in symbols:
        binding, kind, index, other, value, size = struct.unpack_from(">BBHBQI", symbol)
        name = intern(strings, symbol[17:])
        details = [binding * 16 + kind, other, text_index if index == 1 else index]
        if target[1] == 4:
            data += pack(target, "IQQBBH", [name, value, size] + details)
        else:
            data += pack(target, "IBBHQQ", [name] + details + [value, size])
    return data

def is_defined(symbol):
    return symbol[2:4] != b"\x00\x00"

def sysv_hash(name):
    value = 0
    for byte in name:
        value = value * 16 + byte
        value = (value ^ ((value >> 24) & 0xF0)) & 0x0FFFFFFF
    return value

def gnu_hash(name):
    value = 5381
    for byte in name:
        value = value * 33 + byte
    return value & 0xFFFFFFFF

def sysv_hash_table(target, symbols, count):
    buckets = [0] * count
    chains = [0]
    for symbol in symbols:
        bucket = sysv_hash(symbol[17:]) % count
        chains.append(buckets[bucket])
        buckets[bucket] = len(chains) - 1
    values = [count, len(chains)] + buckets + chains
    # The words of this table have 64 bits on s390x.
    return pack(target, ("Q" if target[2] == 22 else "I") * len(values), values)

def gnu_hash_order(symbols, count):
    keys = [(gnu_hash(one[17:]) % count if is_defined(one) else -1, one) for one in symbols]
    return [one for _, one in sorted(keys)]

def gnu_hash_table(target, symbols, shape):
    count, words, shift = shape
    hashes = [gnu_hash(one[17:]) for one in symbols if is_defined(one)]
    first = len(symbols) + 1 - len(hashes)
    bits = target[1] * 8
    bloom = [0] * words
    buckets = [0] * count
    chains = []
    for at, value in enumerate(hashes):
        bloom[value // bits % words] |= (1 << (value % bits)) | (1 << ((value >> shift) % bits))
        buckets[value % count] = buckets[value % count] or first + at
        last = at + 1 == len(hashes) or hashes[at + 1] % count != value % count
        chains.append((value & 0xFFFFFFFE) | int(last))
    fields = "IIII" + "Q" * words + "I" * (count + len(chains))
    return pack(target, fields, [count, first, words, shift] + bloom + buckets + chains)

def version_sections(target, definitions, needs, symbols, strings):
    found = []
    index = 0
    data = b""
    for body in definitions:
        index += 1
        names = body[1:].split(b" ")
        following = 0 if index == len(definitions) else 20 + 8 * len(names)
        data += pack(target, "HHHHIII", [1, body[0], index, len(names), sysv_hash(names[0]), 20, following])
        for at, name in enumerate(names, 1):
            data += pack(target, "II", [intern(strings, name), 0 if at == len(names) else 8])
    if definitions:
        found.append(section(b".gnu.version_d", 0x6FFFFFFD, 2, data, 4, 0, b".dynstr", len(definitions)))
    index = last_defined = max(index, 1)
    data = b""
    for count, body in enumerate(needs, 1):
        names = body.split(b" ")
        following = 0 if count == len(needs) else 16 * len(names)
        data += pack(target, "HHIII", [1, len(names) - 1, intern(strings, names[0]), 16, following])
        for at, name in enumerate(names[1:], 2):
            index += 1
            data += pack(target, "IHHII", [sysv_hash(name[1:]), name[0], index, intern(strings, name[1:]), 0 if at == len(names) else 16])
    if needs:
        found.append(section(b".gnu.version_r", 0x6FFFFFFE, 2, data, 4, 0, b".dynstr", len(needs)))
    indexes = [0]
    for symbol in symbols:
        # A defined symbol of odd size has a hidden version.
        hidden = 0x8000 if symbol[16] & 1 and last_defined > 1 else 0
        indexes.append(last_defined | hidden if is_defined(symbol) else index if needs else 1)
    return found + [section(b".gnu.version", 0x6FFFFFFF, 2, pack(target, "H" * len(indexes), indexes), 2, 2, b".dynsym")]

def relocation_section(target, form, body, suffix, symbol_count, base):
    step = 11 if form == b"rela" else 3
    data = b""
    for at in range(0, len(body), step):
        symbol = body[at + 1] % symbol_count
        kind = target[3][body[at + 2]]
        data += pack(target, "Q", [base + body[at]])
        if target[1] == 4:
            data += pack(target, "I", [symbol * 256 + kind])
        elif target[2] == 8:
            # MIPS64 has a special symbol and three types, in the same order for both byte orders.
            data += pack(target, "IBBBB", [symbol, 0, 0, 0, kind])
        else:
            data += pack(target, "Q", [(symbol << 32) + kind])
        if form == b"rela":
            data += pack(target, "Q", [number(body[at + 3:at + 11])])
    kind, words = (4, 3) if form == b"rela" else (9, 2)
    return section(b"." + form + suffix, kind, 2, data, target[1], words * target[1], b".dynsym")

def static_sections(target, one, names, indexes):
    symbols = [body for _, body in items(one[b"symtab"][1:])]
    shared = one[b"symtab"][:1] == b"s"
    strings = names if shared else bytearray(1)
    text = indexes.get(b".text", 0)
    data = symbol_table(target, symbols, strings, text)
    locals_end = 1 + len([symbol for symbol in symbols if symbol[0] == 0])
    found = [section(b".symtab", 2, 0, data, target[1], 8 + 2 * target[1], b".shstrtab" if shared else b".strtab", locals_end)]
    if not shared:
        found.append(section(b".strtab", 3, 0, strings))
    extended = [0] + [text if symbol[2:4] == b"\xff\xff" else 0 for symbol in symbols]
    if b"\xff\xff" in [symbol[2:4] for symbol in symbols]:
        found.append(section(b".symtab_shndx", 18, 0, pack(target, "I" * len(extended), extended), 4, 4, b".symtab"))
    members = [text]
    for form in (b"rel", b"rela"):
        if form in one and b"dynsym" not in one:
            table = relocation_section(target, form, one[form], b".text", len(symbols) + 1, 0)
            table.update(flags=0x240 if b"group" in one else 0x40, link=b".symtab", info=text)
            found.append(table)
            members.append(indexes.get(table["name"], 0))
    if b"group" in one:
        words = [one[b"group"][0]] + members
        found.append(section(b".group", 17, 0, pack(target, "I" * len(words), words), 4, 4, b".symtab", len(symbols)))
    return found

# The tags for the address, the size and the entry size of each table. For versions, the size is a count.
TABLE_TAGS = {b".dynstr": (5, 10, 0), b".dynsym": (6, 0, 11), b".hash": (4, 0, 0), b".gnu.hash": (0x6FFFFEF5, 0, 0),
    b".rel.dyn": (17, 18, 19), b".rela.dyn": (7, 8, 9), b".relr.dyn": (36, 35, 37), b".rel.plt": (23, 2, 0), b".rela.plt": (23, 2, 0),
    b".gnu.version": (0x6FFFFFF0, 0, 0), b".gnu.version_d": (0x6FFFFFFC, 0x6FFFFFFD, 0), b".gnu.version_r": (0x6FFFFFFE, 0x6FFFFFFF, 0),
    b".SUNW_syminfo": (0x6FFFFEFF, 0x6FFFFDFE, 0x6FFFFDFF)}

def dynamic_sections(target, one, draft, indexes, addresses):
    wide = target[1]
    symbols = [body for _, body in items(one[b"dynsym"])]
    strings = bytearray(1)
    found = []
    entries = []
    for kind, body in draft:
        if kind == b"entry":
            entries += [number(body[:4]), intern(strings, body[5:]) if body[4:5] == b"$" else number(body[5:])]
    if b"gnu_hash" in one:
        symbols = gnu_hash_order(symbols, one[b"gnu_hash"][0])
        found.append(section(b".gnu.hash", 0x6FFFFFF6, 2, gnu_hash_table(target, symbols, one[b"gnu_hash"]), wide, 0, b".dynsym"))
    if b"hash" in one:
        word = 8 if target[2] == 22 else 4
        found.append(section(b".hash", 5, 2, sysv_hash_table(target, symbols, one[b"hash"][0]), word, word, b".dynsym"))
    data = symbol_table(target, symbols, strings, indexes.get(b".text", 0))
    found += [section(b".dynsym", 11, 2, data, wide, 8 + 2 * wide, b".dynstr", 1), section(b".dynstr", 3, 2, strings)]
    if b"verdef" in one or b"verneed" in one:
        definitions = [body for kind, body in draft if kind == b"verdef"]
        found += version_sections(target, definitions, [body for kind, body in draft if kind == b"verneed"], symbols, strings)
    for form, tag in ((b"rel", 17), (b"rela", 7)):
        if form in one:
            suffix = b".plt" if b"plt" in one else b".dyn"
            found.append(relocation_section(target, form, one[form], suffix, len(symbols) + 1, addresses.get(b".text", 0)))
            entries += [20, tag] if b"plt" in one else []
    if b"relr" in one:
        data = native(target, b"Q" * (len(one[b"relr"]) // 8) + b":" + one[b"relr"])
        found.append(section(b".relr.dyn", 19, 2, data, wide, wide))
    if b"syminfo" in one:
        data = pack(target, "HH", [0, 1]) + native(target, b"HH:" + one[b"syminfo"]) * len(symbols)
        found.append(section(b".SUNW_syminfo", 0x6FFFFFFC, 2, data, 4, 4, b".dynsym", indexes.get(b".dynamic", 0)))
    for table in found:
        size = table["info"] if table["name"].startswith(b".gnu.version") else len(table["data"])
        for tag, value in zip(TABLE_TAGS[table["name"]], (addresses.get(table["name"], 0), size, table["entry"])):
            entries += [tag, value] if tag else []
    entries += [0, 0] * (3 if b"spare_entries" in one else 1)
    return found + [section(b".dynamic", 6, 3, pack(target, "Q" * len(entries), entries), wide, 2 * wide, b".dynstr")]

# The layout

def rank(one):
    # Groups precede their members; then what is loaded, with TLS and zero-filled memory last; then the rest.
    if one["type"] == 17:
        return 0
    if not one["flags"] & 2:
        return 5
    if one["flags"] & 0x400:
        return 3 if one["type"] == 8 else 2
    return 4 if one["type"] == 8 else 1

def segment_plan(draft, sections):
    # The type, flags and sections of each segment.
    loaded = [one for one in sections if one["flags"] & 2]
    extra = sorted(set([(number(body[:4]), body[4]) for kind, body in draft if kind == b"segment"]))
    plan = [(6, flags, []) for kind, flags in extra if kind == 6]
    plan += [(3, 4, [one]) for one in loaded if one["name"] == b".interp"]
    plan += [(1, 7, loaded)] if [one for one in loaded if one["type"] != 7] else []
    plan += [(2, 6, [one]) for one in loaded if one["type"] == 6]
    plan += [(4, 4, [one]) for one in loaded if one["type"] == 7]
    tls = [one for one in loaded if one["flags"] & 0x400]
    plan += [(7, 4, tls)] if tls else []
    return plan + [(kind, flags, loaded[:1] if kind == 0x6474E552 else []) for kind, flags in extra if kind != 6]

def program_header(target, segment, base, table):
    kind, flags, members = segment
    start, size = table if kind == 6 else (0, 0)
    memory = size
    align = target[1]
    if members:
        start = 0 if kind == 1 else members[0]["offset"]
        size = max([start] + [one["offset"] + len(one["data"]) for one in members if one["type"] != 8]) - start
        memory = max([one["address"] + len(one["data"]) for one in members]) - base - start
        align = 0x1000 if kind == 1 else members[0]["align"]
    address = base + start if members or kind == 6 else 0
    if target[1] == 4:
        return pack(target, "IIIIIIII", [kind, start, address, address, size, memory, flags, align])
    return pack(target, "IIQQQQQQ", [kind, flags, start, address, address, size, memory, align])

def arrange(target, draft, one, fixed, indexes, addresses):
    names = bytearray(1)
    sections = list(fixed)
    if b"dynsym" in one:
        sections += dynamic_sections(target, one, draft, indexes, addresses)
    if b"symtab" in one:
        sections += static_sections(target, one, names, indexes)
    sections.sort(key=rank)
    if b"options" in one:
        sections.append(section(b".shstrtab", 3, 0, names))
        for each in sections:
            each["name_offset"] = intern(names, each["name"])
    return sections

def place(sections, offset, base):
    # Returns the end of the data. Zero-filled sections take addresses, but no room in the file.
    zeros = 0
    for one in sections:
        align = max(one["align"], 1)
        offset += -offset % align
        one["offset"] = offset
        position = offset
        if one["type"] == 8:
            position = max(zeros, offset)
            position += -position % align
            zeros = position + len(one["data"])
        else:
            offset += len(one["data"])
        one["address"] = base + position if base is not None and one["flags"] & 2 else 0
    return offset

def elf(tree):
    draft = items(bytes(tree))
    one = dict(draft)
    options = b"".join([body for kind, body in draft if kind == b"options"]).split()
    fields = struct.unpack(">BBHIHHHH", one[b"machine"])
    wide = 4 * fields[0]
    target = ("<" if fields[1] == 1 else ">", wide, fields[2], (0, fields[4], fields[3 + fields[0]], fields[6], fields[7]))
    file_type = one[b"type"][0]
    base = {1: None, 3: 0}.get(file_type, 0x10000)
    fixed = [each for kind, body in draft for each in own_sections(target, kind, body)]
    if b"group" in one:
        for each in fixed:
            each["flags"] |= 0x200 if each["name"] == b".text" else 0

    # Sizes do not depend on indexes and addresses, so a first pass finds those for the second.
    header_size, segment_size, section_size = (52, 32, 40) if wide == 4 else (64, 56, 64)
    indexes = {}
    addresses = {}
    for _ in range(2 if b"symtab" in one or b"dynsym" in one else 1):
        sections = arrange(target, draft, one, fixed, indexes, addresses)
        plan = [] if base is None else segment_plan(draft, sections)
        count = len(sections) + 1 if b"options" in one else 0
        headers_end = header_size + segment_size * len(plan)
        start = headers_end + (section_size * count if b"early_table" in options else 0)
        place(sections, start, base)
        indexes = dict([(each["name"], at) for at, each in enumerate(sections, 1)])
        addresses = dict([(each["name"], each["address"]) for each in sections])

    data = bytearray(start)
    names_index = indexes.get(b".shstrtab", 0)
    overflow = [count if b"shnum" in options else 0, names_index if b"shstrndx" in options else 0, len(plan) if b"phnum" in options else 0]
    table = pack(target, "IIQQQQIIQQ", [0, 0, 0, 0, 0] + overflow + [0, 0])
    for each in sections:
        data += bytes(each["offset"] - len(data)) + (b"" if each["type"] == 8 else each["data"])
        where_placed = [each["address"], each["offset"], len(each["data"]), indexes.get(each["link"], 0), each["info"]]
        table += pack(target, "IIQQQQIIQQ", [each.get("name_offset", 0), each["type"], each["flags"]] + where_placed + [each["align"], each["entry"]])
    table_offset = 0
    if count:
        data = padded(data, wide)
        table_offset = headers_end if b"early_table" in options else len(data)
        data[table_offset:table_offset + len(table)] = table

    header = padded(b"\x7fELF" + one[b"machine"][:2] + b"\x01" + one[b"os_abi"], 16)
    entry = addresses.get(b".text", 0) if file_type != 4 else 0
    header += pack(target, "HHIQQQI", [file_type, target[2], 1, entry, header_size if plan else 0, table_offset, fields[3]])
    header += pack(target, "HHH", [header_size, segment_size if plan else 0, 0xFFFF if overflow[2] else len(plan)])
    header += pack(target, "HHH", [section_size if count else 0, 0 if overflow[0] else count, 0xFFFF if overflow[1] else names_index])
    for segment in plan:
        header += program_header(target, segment, base, (header_size, headers_end - header_size))
    return header + bytes(data[headers_end:])
