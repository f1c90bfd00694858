# GIF, after CompuServe's specifications of versions 87a and 89a, with the common application extensions.
#
# The rules draw a draft: a run of blocks, each behind its length. `layout` passes extensions through and works
# out what depends on another block: image regions, colour indices, and the LZW data.
# Drafted numbers are little-endian; some take two bytes where the file has one. A repeated branch is a likelier one.

import hashlib
import struct

<start> ::= <any_bytes> := layout(<size>, <color_resolution>, <global_table>, <version>, <trailer>)
<any_bytes> ::= rb"[\x00-\xff]*"
<trailer> ::= b";"
<seed> ::= rb"[\x00-\xff]{4}"
<zero> ::= b"\x00"

# ---- Logical screen

# Only a large screen has enough pixels to fill the LZW table. It is slow to make, so the others are listed more often.
<size> ::= (<small> | <small> | <small> | <small> | <small> | <small> | <small> | <small> | <small> | <small>
    | <one_pixel> | <one_pixel> | <one_row> | <one_row> | <one_column> | <one_column> | <large>)
<small> ::= rb"[\x02-\x0c]\x00" rb"[\x02-\x0c]\x00"
<one_pixel> ::= b"\x01\x00" b"\x01\x00"
<one_row> ::= rb"[\x02-\x20][\x00\x01]" b"\x01\x00"
<one_column> ::= b"\x01\x00" rb"[\x02-\x20]\x00"
<large> ::= b"\x48\x00" b"\x40\x00"
<color_resolution> ::= rb"[\x00-\x07]"

# ---- Colour tables: the size as its field gives it, the kind of colours, and a seed for them

# Pillow can fail on a coloured frame behind one with no table or an identity table, so these are listed less often.
<global_table> ::= (<global_colors> | <global_colors> | <global_colors> | <global_colors> | <global_colors>
    | <global_colors> | <global_colors> | <global_colors> | <global_colors> | <no_table>)
<global_colors> ::= <global_size> <global_kind> <seed> <background_index>
<global_size> ::= <two_colors> | <few_colors> | <many_colors> | <all_colors>
<global_kind> ::= (<any_colors> | <any_colors> | <any_colors> | <any_colors> | <any_colors> | <any_colors>
    | <black_to_white> | <identity>)
<background_index> ::= <first_index> | <last_index> | <any_index>

<local_table> ::= <no_table> | <no_table> | <local_colors>
<local_colors> ::= <local_size> <local_kind> <seed>
<local_size> ::= <two_colors> | <few_colors> | <many_colors> | <all_colors>
<local_kind> ::= (<any_colors> | <any_colors> | <any_colors> | <any_colors> | <any_colors> | <any_colors>
    | <black_to_white> | <identity>)

<no_table> ::= b""
<two_colors> ::= b"\x00\x00"
<few_colors> ::= rb"[\x01-\x03]\x00"
<many_colors> ::= rb"[\x04-\x06]\x00"
<all_colors> ::= b"\x07\x00"
<any_colors> ::= b"\x00"
<black_to_white> ::= b"\x01"
# Entry n is the grey (n, n, n).
<identity> ::= b"\x02"

# An index is taken modulo the size of its table.
<first_index> ::= b"\x00\x00"
<last_index> ::= b"\xff\x00"
<any_index> ::= rb"[\x01-\xfe]\x00"

# ---- Versions. Each has the signature, the sort flag, the pixel aspect ratio, and the blocks.

<version> ::= <gif87a> | <gif89a> | <gif89a> | <gif89a> | <gif89a> | <gif89a>
<gif87a> ::= b"GIF87a" <zero> <not_given> <old_blocks>
<old_images> ::= <old_frame> <old_frame>{0,2} <unknown_extension>?
<old_frame> ::= <unknown_extension>? <old_image>

# Two legal layouts that Pillow cannot read. Repeated branches make each one file in 864.
<old_blocks> ::= (<old_images> | <old_images> | <old_images> | <old_images> | <old_images> | <old_images>
    | <old_images> | <old_images> | <old_images> | <old_images> | <old_images> | <any_layout>)
<any_layout> ::= (<old_images> | <old_images> | <old_images> | <old_images> | <old_images> | <old_images>
    | <old_images> | <old_images> | <old_images> | <old_images> | <no_image> | <empty_extension_first>)
<no_image> ::= <unknown_extension>
<empty_extension_first> ::= <empty_extension> <old_image>

<gif89a> ::= b"GIF89a" <sort_flag> <aspect_ratio> <looping>? <animation> <last_blocks>?
<sort_flag> ::= rb"[\x00\x01]"
<aspect_ratio> ::= <not_given> | <given>
<not_given> ::= b"\x00\x00"
<given> ::= rb"[\x01-\xff]\x00"

<animation> ::= <still> | <animated>
<still> ::= <frame>
<animated> ::= <frame> <frame>{1,3}
<frame> ::= <other_block>{0,2} <controlled>? <image>
<controlled> ::= <graphic_control> <special_block>?
<last_blocks> ::= <other_block>{1,2}
<other_block> ::= <special_block> | <special_block> | <special_block> | <text_block>
<special_block> ::= <comment> | <application> | <unknown_extension>
<text_block> ::= <graphic_control>? <plain_text>

# ---- Images

<old_image> ::= <any_bytes> := block(<separator>, <zero>, <image_fields>)
<image> ::= <any_bytes> := block(<separator>, <sort_flag>, <image_fields>)
<separator> ::= b","
<image_fields> ::= <region> <interlace> <pixels> <seed> <code_size> <lzw> <full_table> <sub_blocks> <local_table>

# The offsets in 256ths of the room that is left, then width and height in 256ths of the screen.
<region> ::= <whole_screen> | <top_left> | <bottom_right> | <anywhere>
<whole_screen> ::= <none> <none> <all> <all>
<top_left> ::= <none> <none> <part> <part>
<bottom_right> ::= <all> <all> <part> <part>
<anywhere> ::= <part> <part> <part> <part>
<none> ::= b"\x00\x00"
<part> ::= rb"[\x01-\xff]\x00"
<all> ::= b"\x00\x01"

<interlace> ::= <sequential> | <interlaced>
<sequential> ::= b"\x00"
<interlaced> ::= b"\x40"

<pixels> ::= <noise> | <flat> | <repeating>
<noise> ::= b"\x00"
<flat> ::= b"\x01"
<repeating> ::= b"\x02"

# The LZW minimum code size is this, or what the colour table needs if that is more.
<code_size> ::= <least_bits> | <eight_bits>
<least_bits> ::= b"\x02"
<eight_bits> ::= b"\x08"

<lzw> ::= <longest_matches> | <literals_only> | <frequent_clears> | <no_first_clear>
<longest_matches> ::= b"\x00"
<literals_only> ::= b"\x01"
<frequent_clears> ::= b"\x02"
<no_first_clear> ::= b"\x03"
# A full table is cleared, or kept as it is (the "deferred clear" of the 89a cover sheet).
<full_table> ::= rb"[\x00\x01]"

<sub_blocks> ::= <longest> | <short> | <single_bytes>
<longest> ::= b"\xff\x00"
<short> ::= rb"[\x02-\x10]\x00"
<single_bytes> ::= b"\x01\x00"

# ---- Extensions

<introducer> ::= b"!"
<terminator> ::= b"\x00"
<sub_block> ::= <any_bytes> := sized(<data>)
<data> ::= rb"[\x00-\xff]{1,12}"

# The three flags are drawn as a byte each, and packed.
<graphic_control> ::= <any_bytes> := control(<control_head>, <control_flags>, <control_tail>)
<control_head> ::= <introducer> b"\xf9" b"\x04"
<control_flags> ::= <disposal> <user_input> <transparency>
<control_tail> ::= <delay> rb"[\x00-\xff]" <terminator>
<disposal> ::= <unspecified> | <keep> | <background> | <previous>
<unspecified> ::= b"\x00"
<keep> ::= b"\x04"
<background> ::= b"\x08"
<previous> ::= b"\x0c"
<user_input> ::= <not_expected> | <expected>
<not_expected> ::= b"\x00"
<expected> ::= b"\x02"
<transparency> ::= <opaque> | <transparent>
<opaque> ::= b"\x00"
<transparent> ::= b"\x01"
<delay> ::= <no_delay> | <some_delay> | <longest_delay>
<no_delay> ::= b"\x00\x00"
<some_delay> ::= rb"[\x01-\xfe][\x00-\xff]"
<longest_delay> ::= b"\xff\xff"

<comment> ::= <any_bytes> := block(<introducer>, <comment_text>, <terminator>)
<comment_text> ::= b"\xfe" <comment_length>
<comment_length> ::= <empty> | <one_block> | <several_blocks> | <full_block>
<empty> ::= b""
<one_block> ::= <text>
<several_blocks> ::= <text>{2,3}
<full_block> ::= b"\xff" rb"[ -~]{3}-{252}" <text>{0,1}
<text> ::= <any_bytes> := sized(<characters>)
<characters> ::= rb"[ -~\n]{1,12}"

# A grid of one cell of one pixel, which fits any screen, in the first two colours.
<plain_text> ::= <any_bytes> := block(<introducer>, <plain_text_fields>, <terminator>)
<plain_text_fields> ::= b"\x01" b"\x0c" <none> <none> b"\x01\x00\x01\x00" b"\x01\x01" rb"[\x00\x01]{2}" <text>{1,2}

<looping> ::= <any_bytes> := block(<introducer>, <netscape>, <terminator>)
<netscape> ::= b"\xff\x0bNETSCAPE2.0" <netscape_blocks>
<netscape_blocks> ::= <loop> | <loop_then_buffer> | <buffer_then_loop> | <buffer>
<loop_then_buffer> ::= <loop> <buffer>
<buffer_then_loop> ::= <buffer> <loop>
<loop> ::= b"\x03\x01" <loop_count>
<loop_count> ::= <forever> | <some_loops> | <most_loops>
<forever> ::= b"\x00\x00"
<some_loops> ::= rb"[\x01-\xfe][\x00-\xff]"
<most_loops> ::= b"\xff\xff"
<buffer> ::= b"\x05\x02" rb"[\x00-\xff]{2}\x00\x00"

<application> ::= <any_bytes> := block(<introducer>, <application_data>, <terminator>)
<application_data> ::= <netscape> | <animexts> | <xmp> | <icc_profile> | <vendor>
<animexts> ::= b"\xff\x0bANIMEXTS1.0" <loop>
<icc_profile> ::= b"\xff\x0bICCRGBG1012" <sub_block>{1,3}
<vendor> ::= b"\xff\x0b" rb"[A-Z]{8}" rb"[\x00-\xff]{3}" <sub_block>{0,2}
# XMP is not cut into sub-blocks: a ramp of lengths behind it leads any reader to the terminator.
<xmp> ::= <any_bytes> := with_ramp(<xmp_packet>)
<xmp_packet> ::= b"\xff\x0bXMP DataXMP" b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' rb" {0,40}" b"</x:xmpmeta>"

# Labels that the standard leaves unassigned, which a decoder is to skip.
<unknown_extension> ::= <any_bytes> := block(<introducer>, <unknown_fields>, <terminator>)
<unknown_fields> ::= <unknown_label> <sub_block>{1,2}
<unknown_label> ::= rb"[\x02-\x2b\x80-\xf8\xfa-\xfd]"
<empty_extension> ::= <any_bytes> := block(<introducer>, <unknown_label>, <terminator>)


# An image that claims more pixels than this gets too little data.
MOST_PIXELS = 5000
MOST_CODES = 4096


def noise(seed, length):
    return hashlib.shake_128(seed).digest(length)


def sized(data):
    return bytes([len(bytes(data))]) + bytes(data)


def block(head, body, tail):
    data = bytes(head) + bytes(body) + bytes(tail)
    return struct.pack("<I", len(data)) + data


def drafted(draft):
    """Undoes `block` for a run of blocks."""
    found = []
    at = 0
    while at < len(draft):
        end = at + 4 + int.from_bytes(draft[at:at + 4], "little")
        found.append(draft[at + 4:end])
        at = end
    return found


def control(head, flags, tail):
    return block(head, bytes([sum(bytes(flags)) % 256]), tail)


def with_ramp(packet):
    return bytes(packet) + b"\x01" + bytes(range(255, -1, -1))


def color_table(draft):
    """The presence and size bits of a table's flags, and its entries."""
    if not draft:
        return 0, b""
    field = draft[0] % 8
    count = 2 << field
    if draft[2] == 0:
        return 128 + field, noise(draft[3:7], 3 * count)
    top = 255 if draft[2] == 1 else count - 1
    greys = bytes([at * top // (count - 1) for at in range(count)])
    return 128 + field, bytes(sorted(greys * 3))


def lzw_codes(pixels, size, method, defer):
    """The codes for the pixels, each with the number of bits that a decoder reads at that point."""
    clear = 1 << size
    most = MOST_CODES if method != 2 else clear + 5
    width = size + 1
    codes = [(clear, width)] * [1, 1, 2, 0][method]
    table = {}
    free = clear + 2
    prefix = pixels[0]
    for pixel in pixels[1:]:
        longer = prefix * 256 + pixel
        if longer in table:
            prefix = table[longer]
            continue
        codes.append((prefix, width))
        prefix = pixel
        if free == 1 << width and width < 12:
            width += 1
        if free < most:
            if method != 1:
                table[longer] = free
            free += 1
        elif method == 2 or not defer:
            codes.append((clear, width))
            table = {}
            free = clear + 2
            width = size + 1
    codes.append((prefix, width))
    codes.append((clear + 1, width + 1 if free == 1 << width and width < 12 else width))
    return codes


def packed(codes):
    """Codes as bytes, least significant bit first."""
    bits = "".join([bin(code + (1 << width))[3:] for code, width in reversed(codes)])
    return int(bits, 2).to_bytes((len(bits) + 7) // 8, "little")


def indices(kind, seed, count, colors, clear_index):
    """Pixels within the table. Unless they are flat, every third is the transparent one, if there is one."""
    run = noise(seed, [count, 1, 3][kind]).translate(bytes(range(colors)) * (256 // colors))
    pixels = bytearray((run * (count // len(run) + 1))[:count])
    if clear_index is not None and kind != 1:
        for at in range(0, count, 3):
            pixels[at] = clear_index
    return pixels


def colors_of(draft, global_colors):
    """The size of the table that a drafted image uses."""
    return 2 << draft[21] % 8 if len(draft) > 21 else global_colors


def image(draft, width, height, global_colors, clear_index):
    is_sorted, left, top, across, down, interlace, kind, seed = struct.unpack("<xB4H2B4s", draft[:16])
    size, method, defer, step = struct.unpack("<3BH", draft[16:21])
    across = (across * width + 255) // 256
    down = (down * height + 255) // 256
    region = [left * abs(width - across) // 256, top * abs(height - down) // 256, across, down]
    flags, table = color_table(draft[21:])
    flags += interlace + (32 * is_sorted if table else 0)
    colors = colors_of(draft, global_colors)
    size = max(size, colors.bit_length() - 1)
    pixels = indices(kind, seed, max(1, min(across * down, MOST_PIXELS)), colors, clear_index)
    data = packed(lzw_codes(pixels, min(size, 11), method, defer))
    blocks = b"".join([sized(data[at:at + step]) for at in range(0, len(data), step)])
    return b"," + struct.pack("<4HB", *region, flags % 256) + table + bytes([size]) + blocks + b"\x00"


def is_image(draft):
    return draft.startswith(b",") and len(draft) >= 21


def layout(size, resolution, global_table, version, trailer):
    size, global_table, version = bytes(size), bytes(global_table), bytes(version)
    width, height = struct.unpack("<2H", size)
    flags, table = color_table(global_table)
    flags += 16 * bytes(resolution)[0] + (8 * version[6] if table else 0)
    colors = len(table) // 3 or 256
    background = global_table[7] % colors if table else 0
    parts = [version[:6], size, bytes([flags % 256, background]), version[7:8], table]
    drafts = drafted(version[9:])
    clear_index = None
    for at, draft in enumerate(drafts):
        if draft.startswith(b"!\xf9") and len(draft) >= 7:
            targets = [one for one in drafts[at:] if is_image(one) or one.startswith(b"!\x01")]
            index = draft[6] % (colors_of(targets[0], colors) if targets and is_image(targets[0]) else colors)
            clear_index = index if draft[3] % 2 else None
            draft = draft[:6] + bytes([index]) + draft[7:]
        elif is_image(draft):
            draft = image(draft, width, height, colors, clear_index)
            clear_index = None
        elif draft.startswith(b"!\x01"):
            clear_index = None
        parts.append(draft)
    return b"".join(parts) + bytes(trailer)
