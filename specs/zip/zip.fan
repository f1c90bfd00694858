# ZIP archives, after PKWARE's APPNOTE.TXT 6.3.10 and Info-ZIP's list of extra fields.
# Encrypted entries have the password `compas`.
#
# Left out: archives of several files, strong and AES encryption, and compression methods that
# Python's standard library cannot write. Zip64 is used for small values, as the standard allows.
# A branch that is written twice is drawn twice as often.

import bz2
import hashlib
import lzma
import struct
import zlib

<start> ::= <archive>
<any_bytes> ::= rb"[\x00-\xff]*"

<archive> ::= <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <special>
<ordinary> ::= <any_bytes> := archive(<prefix>, <entries>, <end_record>, <archive_end>)
<special> ::= <empty_archive> | <empty_archive> | <nested_archive> | <many_entries> | <single_segment> | <extreme>
<empty_archive> ::= <any_bytes> := archive(b"=", b"", <end_record>, <archive_end>)
<nested_archive> ::= <any_bytes> := archive(b"=", <archive_entry>, <end_record>, <archive_end>)
<many_entries> ::= <any_bytes> := archive(b"=", <plain_entries>, <end_record>, b"")
<single_segment> ::= <any_bytes> := archive(<spanning_marker>, <plain_entry>, b"classic", b"")
<spanning_marker> ::= b"=" rb"(PK00|PK\x07\x08)"
<extreme> ::= <longest_comment> | <longest_extra> | <long_name> | <longest_entry_comment> | <seldom_supported>

# The archive (4.3.6)

# The first byte says whether offsets count the prefix (=) or start after it (+).
<prefix> ::= <no_prefix> | <no_prefix> | <no_prefix> | <self_extracting> | <concatenated>
<no_prefix> ::= b"="
<self_extracting> ::= b"=" <stub>
<concatenated> ::= b"+" <stub>
<stub> ::= rb"(#!/bin/sh\nexit\n|\x00[\x00-\xff]{0,40})"

<entries> ::= <one_entry> | <one_entry> | <several_entries>
<one_entry> ::= <entry>
<several_entries> ::= <entry>{2,3} <directory_order>
<directory_order> ::= <same_order> | <reverse_order>
<same_order> ::= b""
<reverse_order> ::= b"reverse"

<end_record> ::= <classic_end> | <classic_end> | <zip64_end>
<classic_end> ::= b"classic"
# Which fields of the classic record are left to the zip64 one.
<zip64_end> ::= <all_deferred> | <offset_deferred> | <count_deferred> | <none_deferred>
<all_deferred> ::= b"count size offset"
<offset_deferred> ::= b"offset"
<count_deferred> ::= b"count"
<none_deferred> ::= b"none"

<archive_end> ::= <archive_comment>?
<archive_comment> ::= <text_comment> | <binary_comment> | <zero_comment> | <signature_like_comment>
<text_comment> ::= rb"[ -~]{1,24}(\r\n[a-z]{1,8})?"
<binary_comment> ::= rb"[\x80-\xff][\x00-\xff]{0,300}"
<zero_comment> ::= rb"\x00{1,24}"
<signature_like_comment> ::= rb"PK(\x01\x02|\x03\x04|\x06\x06|\x06\x07|\x05)[a-z]{0,24}"

# Entries (4.3.7 to 4.3.12)

<entry> ::= <file> | <file> | <file> | <file> | <file> | <directory> | <symbolic_link>
<file> ::= <any_bytes> := entry(<file_name>, <file_header>, <compression>, <encryption>, <storage>, <extra_field>, <entry_end>)
<directory> ::= <any_bytes> := entry(<directory_name>, <directory_header>, <directory_data>, b"", b"\x00-", <extra_field>, <entry_end>)
<symbolic_link> ::= <any_bytes> := entry(<file_name>, <link_header>, <link_target>, b"", b"\x00-", <extra_field>, b"")
<directory_data> ::= <no_data> | <no_data> | <deflated_nothing>
<no_data> ::= <any_bytes> := stored(b"")
<deflated_nothing> ::= <any_bytes> := deflated(b"\x00\x06\x00", b"")
<link_target> ::= <any_bytes> := stored(<word>)

# A name starts with the high byte of the flags, whose bit 3 says UTF-8 (appendix D).
<file_name> ::= <ascii_name> | <ascii_name> | <cp437_name> | <utf8_name> | <name_with_unicode_path>
<ascii_name> ::= b"\x00" <folder>? <base_name>
<cp437_name> ::= b"\x00" <word> rb"[\x80-\xfe]{1,3}"
<utf8_name> ::= b"\x08" <utf8_text>
<name_with_unicode_path> ::= b"\x00" <word> b"_" b"\x00up\x01" <checksum_of_original> <utf8_text>
# Combined by exclusive or with the CRC of the header's own name or comment.
<checksum_of_original> ::= <current> | <current> | <stale>
<current> ::= b"\x00\x00\x00\x00"
<stale> ::= rb"[\x01-\xff]{4}"
<directory_name> ::= <ascii_directory> | <utf8_directory>
<ascii_directory> ::= b"\x00" <folder>
<utf8_directory> ::= b"\x08D" <utf8_text> b"/"
<folder> ::= <one_level> | <one_level> | <several_levels> | <dot_segments>
<one_level> ::= rb"[D-F]/"
<several_levels> ::= rb"([D-F]/){2,4}"
<dot_segments> ::= rb"(\./|\./D/|D/\./|D/\.\./E/)"
<base_name> ::= <bare_name> | <with_suffix> | <dot_file> | <with_punctuation>
<bare_name> ::= <word>
<with_suffix> ::= <word> rb"\.(txt|py|tar\.gz|TXT)"
<dot_file> ::= b"." <word>
<with_punctuation> ::= rb"[a-z]{2}[ !#-\x29+,;=@\x5b\x5d^_{}~*?:<>|\x22]{1,2}[a-z. ]?"
<word> ::= rb"[a-z]{1,8}"
<utf8_text> ::= rb"[a-z]{0,3}(\xc3[\xa0-\xbf]|e\xcc\x81|\xe4[\xb8-\xbf][\x80-\xbf]|\xf0\x9f\x98[\x80-\xbf]){1,2}"

# Time and date, version made by, internal and external attributes.
<file_header> ::= <modified> <host>
<directory_header> ::= <modified> <directory_host>
<link_header> ::= <modified> <version> b"\x03\x00\x00\x00\x00\xff\xa1"
<modified> ::= <ordinary_time> | <ordinary_time> | <earliest_time> | <latest_time> | <unset_time>
<ordinary_time> ::= rb"[\x00-\x1d\x20-\x3d\x40-\x5d\x60-\x7d][\x00-\xbf][\x21-\x3c\x41-\x5c\x61-\x7c\x81-\x9c][\x00-\xff]"
<earliest_time> ::= b"\x00\x00\x21\x00"
<latest_time> ::= b"\x7d\xbf\x9f\xff"
<unset_time> ::= b"\x00\x00\x00\x00"
<version> ::= rb"[\x14\x1e\x2d\x3f]"
<host> ::= <ms_dos> | <unix> | <windows_ntfs> | <macos> | <no_attributes>
<ms_dos> ::= <version> b"\x00" <file_type> <dos_attributes> b"\x00\x00"
<unix> ::= <version> b"\x03" <file_type> b"\x00\x00" <unix_mode>
<windows_ntfs> ::= <version> b"\x0a" <file_type> <dos_attributes> b"\x00\x00"
<macos> ::= <version> b"\x13" <file_type> b"\x00\x40" <unix_mode>
<no_attributes> ::= b"\x14\x00\x00\x00\x00\x00\x00\x00"
<file_type> ::= <binary_flag> | <text_flag>
<binary_flag> ::= b"\x00\x00"
<text_flag> ::= b"\x01\x00"
<dos_attributes> ::= rb"[\x01-\x07\x20-\x27]\x00"
<unix_mode> ::= <permissions> | <special_bits> | <no_file_type>
<permissions> ::= rb"[\xa4\xed\x80\x24\xff]\x81"
<special_bits> ::= rb"\xed[\x83\x85\x89]"
<no_file_type> ::= b"\x80\x01"
<directory_host> ::= <dos_directory> | <unix_directory> | <no_attributes>
<dos_directory> ::= <version> b"\x00\x00\x00\x10\x00\x00\x00"
<unix_directory> ::= <version> b"\x03\x00\x00\x10\x00\xed\x41"

<entry_end> ::= <entry_comment>?
<entry_comment> ::= <ascii_comment> | <ascii_comment> | <comment_with_unicode>
<ascii_comment> ::= rb"[ -~]{1,16}"
<comment_with_unicode> ::= <word> b"\x00uc\x01" <checksum_of_original> <utf8_text>

# Content and compression (4.4.5, 5)

<content> ::= <empty_content> | <text> | <text> | <text> | <binary> | <binary> | <repetitive> | <long_content>
<empty_content> ::= b""
<text> ::= <text_line>{1,3} <unterminated_line>?
<text_line> ::= rb"[a-z ]{0,12}" <line_end>
<line_end> ::= <lf> | <crlf>
<lf> ::= b"\n"
<crlf> ::= b"\r\n"
<unterminated_line> ::= <word>
<binary> ::= rb"(|||PK\x03\x04|PK\x05\x06)[\x00-\xff]{1,32}"
<repetitive> ::= <any_bytes> := repeated(<word>, 300)
# Around and beyond the 4 KiB that readers tend to buffer.
<long_content> ::= <one_buffer> | <long_compressible> | <long_incompressible>
<one_buffer> ::= <any_bytes> := repeated(<word>, 4096)
<long_compressible> ::= <any_bytes> := repeated(<word>, 9000)
<long_incompressible> ::= <any_bytes> := noise(<word>, 4200)

<compression> ::= <stored> | <stored> | <deflate> | <deflate> | <deflate> | <bzip2> | <lzma>
<stored> ::= <any_bytes> := stored(<content>)
<deflate> ::= <any_bytes> := deflated(<deflate_option>, <content>)
# Flags, zlib's level, and whether to end a block halfway.
<deflate_option> ::= <normal> | <maximum> | <fast> | <super_fast> | <stored_blocks> | <several_blocks>
<normal> ::= b"\x00\x06\x00"
<maximum> ::= b"\x02\x09\x00"
<fast> ::= b"\x04\x02\x00"
<super_fast> ::= b"\x06\x01\x00"
<stored_blocks> ::= b"\x00\x00\x00"
<several_blocks> ::= b"\x00\x06\x01"
<bzip2> ::= <any_bytes> := bzipped(<block_size>, <content>)
<block_size> ::= rb"[1-9]"
<lzma> ::= <with_end_marker> | <with_end_marker> | <without_end_marker>
<with_end_marker> ::= <any_bytes> := lzma_marked(<lzma_properties>, <content>)
<without_end_marker> ::= <any_bytes> := lzma_unmarked(<word>)
<lzma_properties> ::= <default_properties> | <other_properties>
<default_properties> ::= b"\x5d"
<other_properties> ::= rb"[\x00-\x04\x09-\x0c\x12\x2d\x6c\xb4]"

# Traditional encryption (6.1): the eleven random bytes of its header.
<encryption> ::= <unencrypted> | <unencrypted> | <unencrypted> | <traditional>
<unencrypted> ::= b""
<traditional> ::= rb"[\x00-\xff]{11}"

# Where sizes and offsets are kept (4.3.9, 4.5.3)

<storage> ::= <field_width> <data_descriptor>
<field_width> ::= <classic_fields> | <classic_fields> | <zip64>
<classic_fields> ::= b"\x00"
<zip64> ::= <zip64_first> | <zip64_last>
<zip64_first> ::= <zip64_fields>
<zip64_last> ::= <any_bytes> := bytes([bytes(<zip64_fields>)[0] | 32])
# Bits: size, compressed size, offset and disk in the central header; both sizes in the local one.
<zip64_fields> ::= <both_sizes> | <sizes_and_offset> | <with_disk_number> | <size_only> | <compressed_size_only> | <offset_only> | <local_only>
<both_sizes> ::= b"\x13"
<sizes_and_offset> ::= b"\x17"
<with_disk_number> ::= b"\x1f"
<size_only> ::= b"\x11"
<compressed_size_only> ::= b"\x12"
<offset_only> ::= b"\x04"
<local_only> ::= b"\x10"
<data_descriptor> ::= <no_descriptor> | <no_descriptor> | <with_signature> | <without_signature>
<no_descriptor> ::= b"-"
<with_signature> ::= b"PK\x07\x08"
<without_signature> ::= b""

# Extra fields (4.5, 4.6)

<extra_field> ::= <no_extra> | <no_extra> | <shared_extra> | <shared_extra> | <differing_extra>
<no_extra> ::= b""
<shared_extra> ::= <extra_record>{1,2}
<differing_extra> ::= <central_only> | <local_header_only> | <access_times>
<central_only> ::= <extra_record> <local_part>
<local_header_only> ::= <local_part> <local_record>
<access_times> ::= <any_bytes> := times(<unix_time>, <later_times>)
<later_times> ::= <unix_time> <unix_time>
# What follows this mark replaces, in the local header, what stands before it.
<local_part> ::= b"\x00local\x00"
<local_record> ::= <extra_record> | <alignment> | <unix_owner_16>
<alignment> ::= <any_bytes> := record(b"\x35\xd9", <alignment_body>)
<alignment_body> ::= rb"\x04\x00\x00{0,3}"
<unix_owner_16> ::= b"Ux\x04\x00" rb"[\x00-\xff]{4}"

<extra_record> ::= <extended_timestamp> | <ntfs_times> | <pkware_unix> | <old_unix> | <unix_owner> | <jar_marker> | <growth_hint> | <unknown_record> | <empty_record>
<extended_timestamp> ::= b"UT\x05\x00\x01" <unix_time>
<ntfs_times> ::= b"\x0a\x00\x20\x00\x00\x00\x00\x00\x01\x00\x18\x00" rb"([\x00-\xff]{6}[\x9e-\xdf]\x01){3}"
<pkware_unix> ::= b"\x0d\x00\x0c\x00" <unix_time> <unix_time> rb"[\x00-\xff]{4}"
<old_unix> ::= b"UX\x08\x00" <unix_time> <unix_time>
<unix_owner> ::= b"ux\x0b\x00\x01" rb"(\x04[\x00-\xff]{2}\x00\x00){2}"
<jar_marker> ::= b"\xfe\xca\x00\x00"
<growth_hint> ::= <any_bytes> := record(b"\x20\xa2", <growth_hint_body>)
<growth_hint_body> ::= rb"\x28\xa0\x08\x00\x00{0,8}"
<unknown_record> ::= <any_bytes> := record(<unassigned_id>, <unknown_body>)
<empty_record> ::= <unassigned_id> b"\x00\x00"
<unassigned_id> ::= rb"[\x00-\xff][\xb0-\xbf]"
<unknown_body> ::= rb"(||\x01\x00\x08\x00)[\x00-\xff]{1,12}"
<unix_time> ::= rb"[\x00-\xff]{3}[\x00-\x7f]"

# Special archives. Their entries are plain, so that one thing is unusual at a time.

<plain_entry> ::= <any_bytes> := plain(<word>, stored(b"data"), b"", b"")
<plain_entries> ::= <plain_entry>{6,8}
<archive_entry> ::= <any_bytes> := plain(b"inner.zip", stored(<inner_archive>), b"", b"")
<inner_archive> ::= <any_bytes> := archive(b"=", <plain_entry>, b"classic", b"")
<longest_comment> ::= <any_bytes> := archive(b"=", <plain_entry>, b"classic", repeated(b"comment ", 65535))
<longest_extra> ::= <any_bytes> := alone(plain(<word>, stored(b""), record(b"\x00\xb0", bytes(65000)), b""))
<longest_entry_comment> ::= <any_bytes> := alone(plain(b"a", stored(b""), b"", repeated(<word>, 65000)))
<long_name> ::= <any_bytes> := alone(plain(repeated(<word>, 200) + b"/" + b"n" * 200, stored(b""), b"", b""))

# Legal, but refused by many readers. Together they make under 1% of all inputs.
<seldom_supported> ::= <deflate64> | <xz> | <nameless_entry> | <signed_directory> | <extensible_data> | <end_signature_in_comment>
<deflate64> ::= <any_bytes> := alone(plain(b"a", deflate64(<word>), b"", b""))
<xz> ::= <any_bytes> := alone(plain(b"a", xz(<word>), b"", b""))
<nameless_entry> ::= <any_bytes> := alone(plain(b"", stored(<word>), b"", b""))
<signed_directory> ::= <any_bytes> := archive(b"=", <plain_entry>, b"classic", b"", b"PK\x05\x05\x04\x00sign")
<extensible_data> ::= <any_bytes> := archive(b"=", <plain_entry>, b"offset", b"", b"", b"\x00\xb0\x02\x00\x00\x00ab")
<end_signature_in_comment> ::= <any_bytes> := archive(b"=", <plain_entry>, b"classic", b"PK\x05\x06")

PASSWORD = b"compas"
FULL = 0xFFFFFFFF
# entry() ends each header with BREAK, and leaves OFFSET for archive() to fill in.
BREAK = b"\xf5break\xf5"
OFFSET = b"\xf5offset\xf5"

def repeated(unit, size):
    return (bytes(unit) * size)[:size]

def noise(seed, size):
    return hashlib.shake_128(bytes(seed)).digest(size)

def record(header_id, body):
    return bytes(header_id) + struct.pack("<H", len(bytes(body))) + bytes(body)

def times(modified, others):
    # The central record announces all three times, and holds only the first.
    first = b"\x07" + bytes(modified)
    return record(b"UT", first) + b"\x00local\x00" + record(b"UT", first + bytes(others))

def packed(version, flags, method, content, stream):
    # What entry() needs to know of the content, and then the compressed stream.
    return struct.pack("<BBHLL", version, flags, method, zlib.crc32(content), len(content)) + stream

def stored(content):
    return packed(10, 0, 0, bytes(content), bytes(content))

def deflated(option, content):
    flags, level, split = bytes(option)
    data = bytes(content)
    packer = zlib.compressobj(level, zlib.DEFLATED, -12, 4)
    half = len(data) // 2
    stream = packer.compress(data[:half])
    if split:
        stream += packer.flush(zlib.Z_FULL_FLUSH)
    return packed(20, flags, 8, data, stream + packer.compress(data[half:]) + packer.flush())

def deflate64(content):
    # One stored block, which is the same in Deflate and Deflate64.
    data = bytes(content)
    return packed(21, 0, 9, data, struct.pack("<BHH", 1, len(data), len(data) ^ 0xFFFF) + data)

def bzipped(block_size, content):
    # The content fits the smallest block, so only the header depends on the block size.
    data = bytes(content)
    return packed(46, 0, 12, data, b"BZh" + bytes(block_size) + bz2.compress(data, 1)[4:])

def xz(content):
    return packed(20, 0, 95, bytes(content), lzma.compress(bytes(content), preset=0))

def lzma_header(properties):
    return struct.pack("<BBHBL", 9, 20, 5, properties, 4096)

def lzma_marked(properties, content):
    code = bytes(properties)[0]
    options = {"id": lzma.FILTER_LZMA1, "preset": 0, "dict_size": 4096, "lc": code % 9, "lp": code // 9 % 5, "pb": code // 45}
    stream = lzma.compress(bytes(content), lzma.FORMAT_RAW, filters=[options])
    return packed(63, 2, 14, bytes(content), lzma_header(code) + stream)

def lzma_unmarked(content):
    # liblzma always writes the end marker, so this is a range coder for literals alone.
    # Context 0 is the bit that says "literal"; the others are the nodes of the literal's bit tree.
    odds = [1024] * 256
    low = 0
    width = FULL
    size = 5
    for byte in bytes(content):
        steps = [(0, 0)] + [((byte | 256) >> (at + 1), (byte >> at) & 1) for at in range(7, -1, -1)]
        for context, bit in steps:
            bound = (width >> 11) * odds[context]
            if bit:
                low += bound
                width -= bound
                odds[context] -= odds[context] >> 5
            else:
                width = bound
                odds[context] += (2048 - odds[context]) >> 5
            if width < 0x1000000:
                low *= 256
                width *= 256
                size += 1
    return packed(63, 0, 14, bytes(content), lzma_header(0) + low.to_bytes(size, "big"))

CRC_TABLE = [zlib.crc32(bytes([byte]), FULL) ^ FULL for byte in range(256)]

def encrypted(data):
    first, second, third = 0x12345678, 0x23456789, 0x34567890
    out = bytearray()
    for byte in PASSWORD + data:
        key = (third & 0xFFFF) | 2
        out.append(byte ^ (((key * (key ^ 1)) >> 8) & 255))
        first = (first >> 8) ^ CRC_TABLE[(first ^ byte) & 255]
        second = ((second + (first & 255)) * 134775813 + 1) & FULL
        third = (third >> 8) ^ CRC_TABLE[(third ^ (second >> 24)) & 255]
    return bytes(out[len(PASSWORD):])

def with_unicode(text, header_id):
    # Splits a name or comment from its Info-ZIP Unicode record, if it has one.
    original, found, rest = text.partition(b"\x00" + header_id)
    if not found:
        return original, b""
    checksum = zlib.crc32(original) ^ int.from_bytes(rest[1:5], "little")
    return original, record(header_id, rest[:1] + struct.pack("<L", checksum) + rest[5:])

def with_zip64(extra, fields, wide):
    if not fields:
        return extra
    if wide & 32:
        return extra + record(b"\x01\x00", fields)
    return record(b"\x01\x00", fields) + extra

def entry(file_name, header, compressed, encryption, storage, extra_field, entry_comment):
    head = bytes(header)
    version, flags, method, crc, size = struct.unpack("<BBHLL", bytes(compressed)[:12])
    stream = bytes(compressed)[12:]
    wide = bytes(storage)[0]
    descriptor = bytes(storage)[1:]
    name, unicode_path = with_unicode(bytes(file_name)[1:], b"up")
    comment, unicode_comment = with_unicode(bytes(entry_comment), b"uc")
    central_extra, differs, local_extra = bytes(extra_field).partition(b"\x00local\x00")
    if not differs:
        local_extra = central_extra
    streamed = descriptor != b"-"
    if bytes(encryption):
        flags |= 1
        check = head[1] if streamed else crc >> 24
        stream = encrypted(bytes(encryption) + bytes([check]) + stream)
    if streamed:
        flags |= 8
    if flags & 9 or name.endswith(b"/"):
        version = max(version, 20)
    if wide:
        version = max(version, 45)
    shared = struct.pack("<HBBH", version, flags, bytes(file_name)[0], method) + head[:4]

    known = (0, 0, 0) if streamed else (crc, len(stream), size)
    fields = b""
    if wide & 16:
        fields = struct.pack("<QQ", known[2], known[1])
        known = (known[0], FULL, FULL)
    extra = with_zip64(local_extra + unicode_path, fields, wide)
    local = b"PK\x03\x04" + shared + struct.pack("<LLLHH", known[0], known[1], known[2], len(name), len(extra))
    local += name + extra + stream
    if streamed:
        local += descriptor + struct.pack("<LQQ" if wide & 16 else "<LLL", crc, len(stream), size)

    choices = [(1, struct.pack("<Q", size)), (2, struct.pack("<Q", len(stream))), (4, OFFSET), (8, bytes(4))]
    fields = b"".join([field for bit, field in choices if wide & bit])
    extra = with_zip64(central_extra + unicode_path + unicode_comment, fields, wide)
    central = b"PK\x01\x02" + head[4:6] + shared
    central += struct.pack("<LLL", crc, FULL if wide & 2 else len(stream), FULL if wide & 1 else size)
    central += struct.pack("<HHHH", len(name), len(extra), len(comment), 0xFFFF if wide & 8 else 0)
    central += head[6:] + struct.pack("<L", FULL if wide & 4 else 0) + name + extra + comment
    return local + BREAK + central + BREAK

def plain(name, compressed, extra, comment):
    header = b"\x00\x60\x21\x50\x14\x03\x00\x00\x00\x00\xa4\x81"
    return entry(b"\x00" + bytes(name), header, compressed, b"", b"\x00-", extra, comment)

def alone(one_entry):
    return archive(b"=", one_entry, b"classic", b"")

def archive(prefix, entries, end_record, comment, signature=b"", extensible=b""):
    body = bytes(prefix)[1:]
    origin = len(body) if bytes(prefix)[:1] == b"+" else 0
    parts = bytes(entries).split(BREAK)
    headers = []
    for at in range(0, len(parts) - 1, 2):
        offset = len(body) - origin
        central = parts[at + 1]
        if OFFSET in central:
            headers.append(central.replace(OFFSET, struct.pack("<Q", offset)))
        else:
            headers.append(central[:42] + struct.pack("<L", offset) + central[46:])
        body += parts[at]
    if parts[-1] == b"reverse":
        headers.reverse()
    directory = b"".join(headers) + signature
    count = len(headers)
    size = len(directory)
    offset = len(body) - origin
    body += directory
    deferred = bytes(end_record)
    if deferred != b"classic":
        locator = struct.pack("<LQL", 0, len(body) - origin, 1)
        body += b"PK\x06\x06" + struct.pack("<QHHLLQQQQ", 44 + len(extensible), 45, 45, 0, 0, count, count, size, offset)
        body += extensible + b"PK\x06\x07" + locator
        count = 0xFFFF if b"count" in deferred else count
        size = FULL if b"size" in deferred else size
        offset = FULL if b"offset" in deferred else offset
    text = bytes(comment)
    return body + b"PK\x05\x06" + struct.pack("<HHHHLLH", 0, 0, count, count, size, offset, len(text)) + text
