# PNG with animation (APNG), after the W3C PNG specification, third edition, and its registered extensions.
#
# The rules draw a draft: chunks, each behind a byte that says where in the file it goes. `layout` puts them in
# order and works out what depends on another chunk: pixels, palette length, frame regions, sequence numbers.
# Left out: images of over 1,024 pixels, sTER (it forbids most small widths), dSIG, and the deprecated or
# undefined gIFt and fRAc.

import functools
import hashlib
import itertools
import struct
import zlib

<start> ::= <any_bytes> := layout(<signature>, <size>, <color>, <methods>, <animation>, <ancillary>, <end>, <seed>)
<any_bytes> ::= rb"[\x00-\xff]*"
<signature> ::= b"\x89PNG\r\n\x1a\n"
<end> ::= <any_bytes> := chunk(<iend>)
<iend> ::= b"IEND"

<seed> ::= rb"[\x00-\xff]{4}"
<u16> ::= rb"[\x00-\xff]{2}"
<u31> ::= rb"[\x00-\x7f][\x00-\xff]{3}"
<positive> ::= rb"\x00[\x00\x01][\x00-\xff][\x01-\xff]"
<null> ::= b"\x00"

# Places. Chunks of one place come in any order. Without a palette, early ones still precede late ones.
<early> ::= b"\x01"
<as_palette> ::= b"\x02"
<late> ::= b"\x03"
<in_image> ::= b"\x04"
<after_image> ::= b"\x05"

# ---- IHDR

# Only a large image outgrows a decoder's first buffer. It is slow to make, so the others are listed more often.
<size> ::= (<small> | <small> | <small> | <small> | <small> | <small> | <small> | <small> | <whole_blocks>
    | <whole_blocks> | <whole_blocks> | <whole_blocks> | <one_pixel> | <one_pixel> | <one_pixel> | <one_pixel>
    | <one_row> | <one_row> | <one_row> | <one_row> | <one_column> | <one_column> | <one_column> | <one_column> | <large>)
<large> ::= b"\x00\x00\x00\x21" b"\x00\x00\x00\x1f"
<small> ::= rb"\x00\x00\x00[\x02-\x09]" rb"\x00\x00\x00[\x02-\x09]"
<whole_blocks> ::= b"\x00\x00\x00\x08" b"\x00\x00\x00\x08"
<one_pixel> ::= b"\x00\x00\x00\x01" b"\x00\x00\x00\x01"
<one_row> ::= rb"\x00\x00[\x00\x01][\x02-\x11]" b"\x00\x00\x00\x01"
<one_column> ::= b"\x00\x00\x00\x01" rb"\x00\x00\x00[\x02-\x11]"

<methods> ::= <deflate_method> <adaptive_filtering>
<deflate_method> ::= b"\x00"
<adaptive_filtering> ::= b"\x00"

<interlace> ::= <sequential> | <adam7>
<sequential> ::= b"\x00"
<adam7> ::= b"\x01"

# ---- Colour types: bit depth, type, and the chunks whose form depends on them

<color> ::= <grey> | <truecolor> | <palette> | <grey_alpha> | <truecolor_alpha>

<grey> ::= <grey_depth> b"\x00" <grey_space> <grey_bits>? <grey_key>? <grey_background>?
<truecolor> ::= <truecolor_depth> b"\x02" <rgb_space> <rgb_bits>? <suggested_colors>? <rgb_key>? <rgb_background>?
<palette> ::= <palette_depth> b"\x03" <rgb_space> <rgb_bits>? <colors> <alphas>? <index_background>? <histogram>?
<grey_alpha> ::= <grey_alpha_depth> b"\x04" <grey_space> <grey_alpha_bits>? <grey_background>?
<truecolor_alpha> ::= <truecolor_alpha_depth> b"\x06" <rgb_space> <rgba_bits>? <suggested_colors>? <rgb_background>?

# Pillow cannot blend frames of 16-bit grey, so the other depths are listed three times.
<grey_depth> ::= (<one_bit> | <one_bit> | <one_bit> | <two_bits> | <two_bits> | <two_bits> | <four_bits> | <four_bits>
    | <four_bits> | <eight_bits> | <eight_bits> | <eight_bits> | <sixteen_bits>)
<truecolor_depth> ::= <eight_bits> | <sixteen_bits>
<palette_depth> ::= <one_bit> | <two_bits> | <four_bits> | <eight_bits>
<grey_alpha_depth> ::= <eight_bits> | <sixteen_bits>
<truecolor_alpha_depth> ::= <eight_bits> | <sixteen_bits>
<one_bit> ::= b"\x01"
<two_bits> ::= b"\x02"
<four_bits> ::= b"\x04"
<eight_bits> ::= b"\x08"
<sixteen_bits> ::= b"\x10"

# A drafted PLTE holds a size, in 255ths of what the bit depth permits, and a seed for its colours.
<colors> ::= <any_bytes> := placed(<as_palette>, <plte>)
<plte> ::= b"PLTE" <palette_size> <seed>
<palette_size> ::= <one_color> | <some_colors> | <all_colors>
<one_color> ::= b"\x00\x00"
<some_colors> ::= rb"\x00[\x02-\xfe]"
<all_colors> ::= b"\x00\xff"
<suggested_colors> ::= <colors> <histogram>?
<histogram> ::= <any_bytes> := placed(<late>, <hist>)
<hist> ::= b"hIST" <u16>

# Samples, indices and lengths below are cut down to what the bit depth and the palette permit.
<grey_key> ::= <any_bytes> := placed(<late>, <grey_trns>)
<grey_trns> ::= b"tRNS" <sample>
<rgb_key> ::= <any_bytes> := placed(<late>, <rgb_trns>)
<rgb_trns> ::= b"tRNS" <sample> <sample> <sample>
<sample> ::= rb"(\x00\x00|\xff\xff|[\x00-\xff]{2})"
<alphas> ::= <any_bytes> := placed(<late>, <palette_trns>)
<palette_trns> ::= b"tRNS" <palette_alpha>
<palette_alpha> ::= <one_transparent> | <translucent> | <all_opaque> | <for_every_color>
<one_transparent> ::= rb"\xff{0,5}\x00\xff{0,3}"
<translucent> ::= rb"[\x01-\xfe]{1,8}"
<all_opaque> ::= rb"\xff{1,4}"
<for_every_color> ::= rb"[\x01-\xfe]{4}" rb"\x80{252}"

<grey_background> ::= <any_bytes> := placed(<late>, <grey_bkgd>)
<grey_bkgd> ::= b"bKGD" <sample>
<rgb_background> ::= <any_bytes> := placed(<late>, <rgb_bkgd>)
<rgb_bkgd> ::= b"bKGD" <sample> <sample> <sample>
<index_background> ::= <any_bytes> := placed(<late>, <index_bkgd>)
<index_bkgd> ::= b"bKGD" rb"[\x00-\xff]"

<grey_bits> ::= <any_bytes> := placed(<early>, <grey_sbit>)
<grey_sbit> ::= b"sBIT" rb"[\x01-\x10]"
<grey_alpha_bits> ::= <any_bytes> := placed(<early>, <grey_alpha_sbit>)
<grey_alpha_sbit> ::= b"sBIT" rb"[\x01-\x10]{2}"
<rgb_bits> ::= <any_bytes> := placed(<early>, <rgb_sbit>)
<rgb_sbit> ::= b"sBIT" rb"[\x01-\x10]{3}"
<rgba_bits> ::= <any_bytes> := placed(<early>, <rgba_sbit>)
<rgba_sbit> ::= b"sBIT" rb"[\x01-\x10]{4}"

# ---- Colour space

<grey_space> ::= <untagged> | <srgb> | <grey_profile>
<rgb_space> ::= <untagged> | <srgb> | <rgb_profile> | <video_signal>
<untagged> ::= b""
<srgb> ::= <any_bytes> := placed(<early>, <srgb_fields>)
<srgb_fields> ::= b"sRGB" <rendering_intent>
<rendering_intent> ::= rb"[\x00-\x03]"

<grey_profile> ::= <any_bytes> := placed(<early>, <grey_iccp>)
<grey_iccp> ::= b"iCCP" <keyword> <null> <deflate_method> <packed_grey_profile>
<packed_grey_profile> ::= <any_bytes> := packed_profile(b"GRAY", <profile_copyright>)
<rgb_profile> ::= <any_bytes> := placed(<early>, <rgb_iccp>)
<rgb_iccp> ::= b"iCCP" <keyword> <null> <deflate_method> <packed_rgb_profile>
<packed_rgb_profile> ::= <any_bytes> := packed_profile(b"RGB ", <profile_copyright>)
<profile_copyright> ::= rb"[ -~]{1,12}"

<video_signal> ::= <code_points> <mastering_display>?
<code_points> ::= <any_bytes> := placed(<early>, <cicp>)
<cicp> ::= b"cICP" rb"[\x01\x09\x0c]" rb"[\x01\x0d\x10\x12]" b"\x00" rb"[\x00\x01]"
<mastering_display> ::= <any_bytes> := placed(<early>, <mdcv>)
<mdcv> ::= b"mDCV" rb"([\x10-\x5f][\x00-\xff]){8}" rb"\x00[\x10-\xff][\x00-\xff]{2}" rb"\x00\x00\x00[\x01-\xff]"

# ---- Image data and animation. Each branch starts with the interlace method of IHDR.

<animation> ::= <still> | <animated>
<still> ::= <interlace> <image_data>
<animated> ::= <mostly_sequential> <animation_control> <default_image> <frame>{0,3}

# Pillow cannot read the second frame of an interlaced animation. Repeated branches make that one in 128.
<mostly_sequential> ::= (<sequential> | <sequential> | <sequential> | <sequential> | <sequential> | <sequential>
    | <sequential> | <sequential> | <sequential> | <sequential> | <sequential> | <sequential> | <sequential>
    | <sequential> | <sequential> | <frame_interlace>)
<frame_interlace> ::= (<sequential> | <sequential> | <sequential> | <sequential> | <sequential> | <sequential>
    | <sequential> | <adam7>)

<animation_control> ::= <any_bytes> := placed(<control_place>, <actl>)
<control_place> ::= <early> | <late>
<actl> ::= b"acTL" <counted> <plays>
# `layout` adds the number of frames, or the sequence number, to this.
<counted> ::= b"\x00\x00\x00\x00"
<plays> ::= <forever> | <once> | <many_times>
<forever> ::= b"\x00\x00\x00\x00"
<once> ::= b"\x00\x00\x00\x01"
<many_times> ::= rb"[\x00\x7f][\x00-\xff]{2}[\x02-\xff]"

<default_image> ::= <first_frame> | <not_a_frame>
<first_frame> ::= <first_control> <inner_chunk>? <image_data>
<not_a_frame> ::= <image_data> <frame>
<frame> ::= <chunk_between_frames>? <frame_control> <inner_chunk>? <frame_data>
<chunk_between_frames> ::= <inner_chunk>
<inner_chunk> ::= <any_bytes> := placed(<in_image>, <free_chunk>)

<first_control> ::= <any_bytes> := placed(<first_control_place>, <first_fctl>)
<first_control_place> ::= <early> | <in_image>
<first_fctl> ::= b"fcTL" <counted> <whole_canvas> <delay> <dispose> <blend>
<frame_control> ::= <any_bytes> := placed(<in_image>, <fctl>)
<fctl> ::= b"fcTL" <counted> <region> <delay> <dispose> <blend>

# Width and height in 256ths of the canvas, then the offsets in 256ths of the room that is left.
<region> ::= <whole_canvas> | <top_left> | <bottom_right> | <anywhere>
<whole_canvas> ::= <all> <all> <none> <none>
<top_left> ::= <part> <part> <none> <none>
<bottom_right> ::= <part> <part> <all> <all>
<anywhere> ::= <part> <part> <part> <part>
<all> ::= b"\x00\x00\x01\x00"
<part> ::= rb"\x00\x00\x00[\x01-\xff]"
<none> ::= b"\x00\x00\x00\x00"

<delay> ::= <fraction> | <zero_denominator> | <no_delay>
<fraction> ::= rb"[\x00-\xff][\x01-\xff]" rb"[\x00-\xff][\x01-\xff]"
<zero_denominator> ::= rb"[\x00-\xff][\x01-\xff]" b"\x00\x00"
<no_delay> ::= b"\x00\x00" rb"[\x00-\xff][\x01-\xff]"
<dispose> ::= <keep> | <background> | <previous>
<keep> ::= b"\x00"
<background> ::= b"\x01"
<previous> ::= b"\x02"
<blend> ::= <source> | <over>
<source> ::= b"\x00"
<over> ::= b"\x01"

# A drafted IDAT or fdAT says how to make the pixels and how to spread them over chunks.
<image_data> ::= <any_bytes> := placed(<in_image>, <idat>)
<idat> ::= b"IDAT" <idat_split> <pixels>
<frame_data> ::= <any_bytes> := placed(<in_image>, <fdat>)
<fdat> ::= b"fdAT" <counted> <fdat_split> <pixels>
<pixels> ::= <compression> <window> <texture> <seed> <filter>

# Only bytes that repeat make a deflate stream refer back.
<texture> ::= <noise> | <flat> | <repeating>
<noise> ::= b"\x00"
<flat> ::= b"\x01"
<repeating> ::= b"\x02"

<idat_split> ::= <one_chunk> | <several_chunks> | <empty_first> | <empty_inside> | <empty_last> | <checksum_apart>
<fdat_split> ::= <one_chunk> | <several_chunks> | <empty_first> | <empty_inside> | <empty_last> | <checksum_apart>
<one_chunk> ::= b"\x00"
<several_chunks> ::= b"\x01"
<empty_first> ::= b"\x02"
<empty_inside> ::= b"\x03"
<empty_last> ::= b"\x04"
<checksum_apart> ::= b"\x05"

<filter> ::= <unfiltered> | <sub> | <up> | <average> | <paeth> | <by_row>
<unfiltered> ::= b"\x00"
<sub> ::= b"\x01"
<up> ::= b"\x02"
<average> ::= b"\x03"
<paeth> ::= b"\x04"
# The rows take these in turns.
<by_row> ::= <filter> <filter>

<compression> ::= <stored> | <fixed_codes> | <best> | <several_blocks> | <dynamic_codes>
<stored> ::= b"\x00"
<fixed_codes> ::= b"\x01"
<best> ::= b"\x02"
<several_blocks> ::= b"\x03"
# zlib seldom finds a table of codes worth its size in so small an image, so `dynamic_block` writes these.
<dynamic_codes> ::= <even_lengths> | <longest_codes>
<even_lengths> ::= b"\x04"
<longest_codes> ::= b"\x05"
<window> ::= rb"[\x09-\x0f]"

# ---- Ancillary chunks that fit every colour type

<ancillary> ::= <gamma>? <chromaticities>? <light_level>? <physical_size>? <time>? <exif>? <extension>? <free>{0,3}

<gamma> ::= <any_bytes> := placed(<early>, <gama>)
<gama> ::= b"gAMA" <positive>
<chromaticities> ::= <any_bytes> := placed(<early>, <chrm>)
<chrm> ::= b"cHRM" <white_point> <red_point> <green_point> <blue_point>
<white_point> ::= rb"\x00\x00\x7a[\x00-\xff]\x00\x00\x80[\x00-\xff]"
<red_point> ::= rb"\x00\x00\xfa[\x00-\xff]\x00\x00\x80[\x00-\xff]"
<green_point> ::= rb"\x00\x00\x75[\x00-\xff]\x00\x00\xea[\x00-\xff]"
<blue_point> ::= rb"\x00\x00\x3a[\x00-\xff]\x00\x00\x17[\x00-\xff]"
<light_level> ::= <any_bytes> := placed(<early>, <clli>)
<clli> ::= b"cLLI" rb"\x00[\x10-\xff][\x00-\xff]{2}" rb"\x00[\x00-\x0f][\x00-\xff]{2}"

<physical_size> ::= <any_bytes> := placed(<physical_place>, <phys>)
<physical_place> ::= <early> | <late>
<phys> ::= b"pHYs" <u31> <positive> <unit>
<unit> ::= <aspect_ratio> | <metre>
<aspect_ratio> ::= b"\x00"
<metre> ::= b"\x01"

<time> ::= <any_bytes> := placed(<time_place>, <time_fields>)
<time_place> ::= <early> | <late> | <after_image>
<time_fields> ::= b"tIME" rb"\x07[\xcc-\xff][\x01-\x0c][\x01-\x1c][\x00-\x17][\x00-\x3b][\x00-\x3c]"

# The extension that first defined eXIf also permits it after the image.
<exif> ::= <any_bytes> := placed(<exif_place>, <exif_fields>)
<exif_place> ::= <early> | <late> | <after_image>
<exif_fields> ::= b"eXIf" <exif_profile>
<exif_profile> ::= <big_endian> | <little_endian>
<big_endian> ::= b"MM\x00*\x00\x00\x00\x08\x00\x01" b"\x01\x12\x00\x03\x00\x00\x00\x01" rb"\x00[\x01-\x08]\x00{6}"
<little_endian> ::= b"II*\x00\x08\x00\x00\x00\x01\x00" b"\x12\x01\x03\x00\x01\x00\x00\x00" rb"[\x01-\x08]\x00{7}"

<extension> ::= <any_bytes> := placed(<extension_place>, <extension_chunk>)
<extension_place> ::= <early> | <late>
<extension_chunk> ::= <suggested_palette> | <image_offset> | <calibration> | <subject_scale>
<suggested_palette> ::= b"sPLT" <keyword> <null> <suggested_depth>
<suggested_depth> ::= <eight_bits> rb"([\x00-\xff]{4}\x00\x01){0,3}" | <sixteen_bits> rb"([\x00-\xff]{8}\x00\x01){0,3}"
<image_offset> ::= b"oFFs" <u31> <u31> rb"[\x00\x01]"
<calibration> ::= b"pCAL" <keyword> <null> <none> <positive> b"\x00\x02" rb"[a-zK]{0,3}" <null> <real> <null> <real>
<subject_scale> ::= b"sCAL" rb"[\x01\x02]" <real> <null> <real>
<real> ::= rb"[1-9](\.[0-9]{1,3})?([eE]-?[0-9])?"

# ---- Chunks that may come anywhere, any number of times

<free> ::= <any_bytes> := placed(<free_place>, <free_chunk>)
<free_place> ::= <early> | <late> | <after_image>
<free_chunk> ::= <text> | <compressed_text> | <international_text> | <embedded_metadata> | <other_chunk>
<other_chunk> ::= <private> | <unknown_public> | <gif_control> | <gif_application>
<private> ::= rb"[a-z][a-z]Q[a-zA-Z]" <payload>
<unknown_public> ::= rb"[a-z]Q[A-Z][a-zA-Z]" <payload>
<gif_control> ::= b"gIFg" rb"[\x00-\x03][\x00\x01]" <u16>
<gif_application> ::= b"gIFx" rb"[A-Z]{8}[0-9]\.[0-9]" <payload>
<payload> ::= rb"[\x00-\xff]{0,12}"

<text> ::= b"tEXt" <keyword> <null> <latin1_text>
<compressed_text> ::= b"zTXt" <keyword> <null> <deflate_method> <packed_latin1>
<packed_latin1> ::= <any_bytes> := packed(<latin1_text>)
<international_text> ::= b"iTXt" <keyword> <null> <international_form>
<international_form> ::= <plain> | <compressed>
<plain> ::= b"\x00" <deflate_method> <translation> <utf8_text>
<compressed> ::= b"\x01" <deflate_method> <translation> <packed_utf8>
<packed_utf8> ::= <any_bytes> := packed(<utf8_text>)
<translation> ::= <language>? <null> <translated_keyword>? <null>
<language> ::= rb"(en|es-AR|zh-Hant-TW|x-klingon)"
<translated_keyword> ::= <unicode>

<keyword> ::= <predefined> | <custom> | <longest>
<predefined> ::= rb"(Title|Author|Description|Copyright|Creation Time|Software|Disclaimer|Warning|Source|Comment)"
<custom> ::= rb"[!-~\xa1-\xff]{1,6}( [!-~\xa1-\xff]{1,6})?"
<longest> ::= rb"[A-Z]k{77}[a-z]"
<latin1_text> ::= <empty> | <ascii> | <accented> | <several_lines>
<utf8_text> ::= <empty> | <ascii> | <unicode>
<empty> ::= b""
<ascii> ::= rb"[ -~]{1,16}"
<accented> ::= rb"[ -~]{0,4}[\xa0-\xff]{1,4}[ -~]{0,4}"
<several_lines> ::= rb"[ -~]{0,6}(\n[ -~]{0,6}){1,3}"
<unicode> ::= rb"([a-z ]?(\xc3[\x80-\xbf]|\xe4[\xb8-\xbf][\x80-\xbf]|\xf0\x9f\x98[\x80-\xbf])){1,4}"

# XMP as the standard places it, and Exif as writers stored it before there was eXIf.
<embedded_metadata> ::= <xmp> | <hex_exif> | <packed_hex_exif>
<xmp> ::= b"iTXtXML:com.adobe.xmp" b"\x00\x00\x00\x00\x00" <xmp_packet>
<xmp_packet> ::= b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' <xmp_properties> b"</x:xmpmeta>"
<xmp_properties> ::= <rdf_start> b'<rdf:Description tiff:Orientation="' rb"[1-8]" b'"/></rdf:RDF>'
<rdf_start> ::= b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" ' <tiff_namespace> b">"
<tiff_namespace> ::= b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/"'
<hex_exif> ::= b"tEXtRaw profile type exif" <null> <raw_profile>
<packed_hex_exif> ::= b"zTXtRaw profile type exif" <null> <deflate_method> <packed_raw_profile>
<packed_raw_profile> ::= <any_bytes> := packed(<raw_profile>)
<raw_profile> ::= <any_bytes> := hex_profile(<exif_profile>)


CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# First column, first row, column step and row step of each pass.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
IN_IMAGE = 4
# In which a dynamic block lists the lengths of the codes for its code lengths.
LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]
# A header that claims more pixels than this gets too little data.
MOST_PIXELS = 1024


def number(data):
    return int.from_bytes(data, "big")


def noise(seed, length):
    return hashlib.shake_128(seed).digest(length)


def chunk(fields):
    data = bytes(fields)
    return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))


def placed(place, fields):
    data = bytes(fields)
    return bytes(place) + struct.pack(">I", len(data)) + data


def drafted(draft):
    """Undoes `placed` for a run of chunks: the place, type and data of each."""
    found = []
    at = 0
    while at < len(draft):
        end = at + 5 + number(draft[at + 1:at + 5])
        found.append((draft[at], draft[at + 5:at + 9], draft[at + 9:end]))
        at = end
    return found


def packed(text):
    return zlib.compress(bytes(text))


def hex_profile(profile):
    data = b"Exif\x00\x00" + bytes(profile)
    return b"\nexif\n%8d\n%s\n" % (len(data), data.hex().encode())


def packed_profile(space, notice):
    """An ICC version 2 display profile with linear tone curves."""
    white = struct.pack(">3I", 63190, 65536, 54061)
    curve = b"curv" + bytes(8)
    tags = [(b"desc", b"desc" + struct.pack(">2I", 0, 2) + b"p" + bytes(79)), (b"wtpt", b"XYZ " + bytes(4) + white)]
    tags.append((b"cprt", b"text" + bytes(4) + bytes(notice) + bytes(1)))
    if space == b"GRAY":
        tags.append((b"kTRC", curve))
    else:
        for at, name in enumerate([b"r", b"g", b"b"]):
            primary = bytes(4 * at) + white[4 * at:4 * at + 4] + bytes(8 - 4 * at)
            tags += [(name + b"XYZ", b"XYZ " + bytes(4) + primary), (name + b"TRC", curve)]
    table = struct.pack(">I", len(tags))
    data = b""
    for name, value in tags:
        table += name + struct.pack(">2I", 132 + 12 * len(tags) + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    header = struct.pack(">3I", 128 + len(table) + len(data), 0, 0x02100000) + b"mntr" + space + b"XYZ "
    header += struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + b"acsp" + bytes(28) + white + bytes(48)
    return zlib.compress(header + table + data)


def fitted(kind, data, depth, color, colors):
    """A drafted chunk's data, made to agree with the bit depth and the palette."""
    if kind == b"PLTE":
        return noise(data, 3 * colors)
    if kind == b"hIST":
        return noise(data, 2 * colors)
    if kind == b"sBIT":
        return bytes([min(bits, 8 if color == 3 else depth) for bits in data])
    if kind == b"tRNS" and color == 3:
        first = max(0, data.find(0) + 1 - colors)
        return data[first:first + colors]
    if kind == b"bKGD" and color == 3:
        return bytes([index % colors for index in data])
    if kind in (b"tRNS", b"bKGD"):
        mask = struct.pack(">H", 2 ** min(depth, 16) - 1)
        return bytes([byte & mask[at % 2] for at, byte in enumerate(data)])
    return data


@functools.lru_cache(maxsize=None)
def index_table(depth, colors):
    """Maps any byte to one whose packed indices are all in the palette."""
    shifts = range(0, 8, depth)
    return bytes([sum([((byte >> at) % 2 ** depth % colors) << at for at in shifts]) for byte in range(256)])


def paeth(left, above, corner):
    to_left = abs(above - corner)
    to_above = abs(left - corner)
    to_corner = abs(left + above - 2 * corner)
    if to_left <= to_above and to_left <= to_corner:
        return left
    return above if to_above <= to_corner else corner


def filtered(kind, row, above, step):
    left = bytes(step) + row
    if kind == 0:
        return row
    if kind == 1:
        guesses = left
    elif kind == 2:
        guesses = above
    elif kind == 3:
        guesses = [(a + b) // 2 for a, b in zip(left, above)]
    else:
        guesses = map(paeth, left, above, bytes(step) + above)
    return bytes([(byte - guess) & 255 for byte, guess in zip(row, guesses)])


def samples(texture, seed, length):
    period = length if texture == 0 else 1 if texture == 1 else 2 + seed[0] % 60
    return (noise(seed, period) * (length // max(period, 1) + 1))[:length]


def scanlines(width, height, form, methods, texture, seed):
    """Filtered rows. Every other row starts with the transparent colour, if there is one."""
    bits, interlace, table, key = form
    width = min(width, MOST_PIXELS)
    height = min(height, MOST_PIXELS // max(width, 1))
    lines = []
    for x, y, across, down in (ADAM7 if interlace else [(0, 0, 1, 1)]):
        length = (len(range(x, width, across)) * bits + 7) // 8
        rows = len(range(y, height, down)) if length else 0
        source = samples(texture, seed + bytes([x, y]), length * rows).translate(table)
        above = bytes(length)
        for at in range(rows):
            row = source[at * length:(at + 1) * length]
            if at % 2:
                row = (key + row)[:length]
            kind = methods[len(lines) % len(methods)]
            lines.append(bytes([kind]) + filtered(kind, row, above, (bits + 7) // 8))
            above = row
    return b"".join(lines)


def ranged(value, plain):
    """Deflate's symbol for a length or a distance, counted from 0, and its extra bits. `plain` symbols have none."""
    extra = max(value.bit_length() - plain.bit_length() + 1, 0)
    return extra * plain // 2 + (value >> extra), (value % 2 ** extra, extra)


def matched(data, farthest):
    """Each byte or reference as its symbols: their alphabet (1 for distances), number and extra bits."""
    symbols = []
    latest = {}
    at = 0
    while at < len(data):
        start = latest.get(data[at:at + 3])
        latest[data[at:at + 3]] = at
        if start is None or at - start > farthest:
            symbols.append((0, data[at], (0, 0)))
            at += 1
            continue
        length = 3
        while length < 258 and at + length < len(data) and data[start + length] == data[at + length]:
            length += 1
        symbol, extra = (28, (0, 0)) if length == 258 else ranged(length - 3, 8)
        distance, distance_extra = ranged(at - start - 1, 4)
        symbols += [(0, 257 + symbol, extra), (1, distance, distance_extra)]
        at += length
    return symbols


def code_lengths(used, deepest):
    """Of a complete code. With `deepest`, the first symbols get 1, 2, 3... bits, so that the others need so many."""
    symbols = sorted(set(used) | set(range(deepest + 2)))
    short = 0
    while short + (len(symbols) - short - 1).bit_length() < deepest:
        short += 1
    rest = len(symbols) - short
    bits = (rest - 1).bit_length()
    ranks = list(range(1, short + 1)) + [short + bits - (at < 2 ** bits - rest) for at in range(rest)]
    lengths = dict(zip(symbols, ranks))
    return [lengths.get(symbol, 0) for symbol in range(symbols[-1] + 1)]


def huffman_codes(lengths):
    """Each symbol's code as text, in the order in which its bits are read."""
    codes = {}
    code = 0
    for length, symbol in sorted([(length, symbol) for symbol, length in enumerate(lengths) if length]):
        codes[symbol] = format(code >> (15 - length), "0%db" % length)
        code += 1 << (15 - length)
    return codes


def with_runs(lengths):
    """Code lengths as symbols with their extra bits: 16 repeats the last one, 17 and 18 stand for zeros."""
    symbols = []
    for length, run in itertools.groupby(lengths):
        left = len(list(run)) - (length > 0)
        symbols += [(length, (0, 0))] * (length > 0)
        while left >= 3:
            symbol, least, bits = (16, 3, 2) if length else (17, 3, 3) if left < 11 else (18, 11, 7)
            count = min(left, least + 2 ** bits - 1)
            symbols.append((symbol, (count - least, bits)))
            left -= count
        symbols += [(length, (0, 0))] * left
    return symbols


def low_first(value, count):
    return bin(value + (1 << count))[:2:-1]


def dynamic_block(data, farthest, deepest):
    """A last block with dynamic Huffman codes, after RFC 1951."""
    symbols = matched(data, farthest) + [(0, 256, (0, 0))]
    tables = [code_lengths([symbol for alphabet, symbol, _ in symbols if alphabet == own], deepest) for own in (0, 1)]
    runs = with_runs(tables[0] + tables[1])
    run_lengths = code_lengths([symbol for symbol, _ in runs], 0) + [0] * 19
    listed = bytes([run_lengths[symbol] for symbol in LENGTH_ORDER]).rstrip(b"\x00")
    fields = [(1, 1), (2, 2), (len(tables[0]) - 257, 5), (len(tables[1]) - 1, 5), (len(listed) - 4, 4)]
    bits = [low_first(*field) for field in fields + [(length, 3) for length in listed]]
    run_codes = huffman_codes(run_lengths)
    bits += [run_codes[symbol] + low_first(*extra) for symbol, extra in runs]
    codes = [huffman_codes(lengths) for lengths in tables]
    bits += [codes[alphabet][symbol] + low_first(*extra) for alphabet, symbol, extra in symbols]
    text = "".join(bits)
    return int(text[::-1], 2).to_bytes((len(text) + 7) // 8, "little")


def deflated(data, compression, window):
    if compression in (4, 5):
        header = zlib.compress(b"", 9, window)[:2]
        block = dynamic_block(data, 2 ** window, 15 if compression == 5 else 0)
        return header + block + struct.pack(">I", zlib.adler32(data))
    strategy = zlib.Z_FIXED if compression == 1 else zlib.Z_DEFAULT_STRATEGY
    packer = zlib.compressobj(9 if compression else 0, zlib.DEFLATED, window, 4, strategy)
    first = b""
    if compression == 3:
        first = packer.compress(data[:len(data) // 2]) + packer.flush(zlib.Z_FULL_FLUSH)
        data = data[len(data) // 2:]
    return first + packer.compress(data) + packer.flush()


def pieces(recipe, width, height, form):
    """The data of each IDAT or fdAT chunk of one image."""
    split, compression, window, texture = recipe[:4]
    stream = deflated(scanlines(width, height, form, recipe[8:], texture, recipe[4:8]), compression, window)
    cut = 1 + recipe[4] % (len(stream) - 1)
    end = len(stream)
    cuts = [0] + [[], [1, (cut + end) // 2], [0], [cut, cut], [end], [end - 4]][split] + [end]
    return [stream[first:last] for first, last in zip(cuts, cuts[1:])]


def counted(data, count):
    """Adds to the number that the data starts with."""
    return struct.pack(">I", (number(data[:4]) + count) % 2 ** 32)[:len(data)] + data[4:]


def frame_region(shares, width, height):
    across, down, left, top = struct.unpack(">4I", shares)
    across = (across * width + 255) // 256
    down = (down * height + 255) // 256
    return across, down, left * abs(width - across) // 256, top * abs(height - down) // 256


def image_chunks(drafts, width, height, form):
    chunks = []
    sequence = 0
    region = (width, height, 0, 0)
    for place, kind, data in drafts:
        if kind == b"fcTL":
            if len(data) >= 20:
                region = frame_region(data[4:20], width, height)
                data = data[:4] + struct.pack(">4I", *region) + data[20:]
            chunks.append(kind + counted(data, sequence))
            sequence += 1
        elif kind == b"IDAT" and len(data) > 8:
            chunks += [kind + piece for piece in pieces(data, width, height, form)]
        elif kind == b"fdAT" and len(data) > 12:
            for piece in pieces(data[4:], region[0], region[1], form):
                chunks.append(kind + counted(data[:4], sequence) + piece)
                sequence += 1
        else:
            chunks.append(kind + data)
    return chunks


def key_pixel(samples, depth):
    """The bytes that start a row with the colour of a tRNS chunk."""
    if depth >= 16:
        return samples
    return bytes([low * 255 // (2 ** depth - 1) & 255 for low in samples[1::2]])


def layout(signature, size, color, methods, animation, ancillary, end, seed):
    size, color, animation, seed = bytes(size), bytes(color), bytes(animation), bytes(seed)
    depth, color_type = color[:2]
    drafts = drafted(color[2:]) + drafted(animation[1:]) + drafted(bytes(ancillary))
    by_kind = dict([(kind, data) for place, kind, data in drafts])
    colors = 1 + min(number(by_kind.get(b"PLTE", b"")[:2]), 300) * (2 ** min(depth, 8) - 1) // 255
    table = index_table(depth, colors) if color_type == 3 and depth < 8 else None
    if color_type == 3 and depth == 8:
        table = (bytes(range(256))[:colors] * 256)[:256]
    key = b"" if color_type == 3 else key_pixel(fitted(b"tRNS", by_kind.get(b"tRNS", b""), depth, 0, 0), depth)
    form = (depth * CHANNELS.get(color_type, 1), animation[0], table, key)

    image = [draft for draft in drafts if draft[0] == IN_IMAGE or draft[1] == b"fcTL"]
    drafts = [draft for draft in drafts if draft not in image]
    frames = [draft[1] for draft in image].count(b"fcTL")
    ordered = []
    for at, fields in enumerate(image_chunks(image, number(size[:4]), number(size[4:8]), form)):
        place = IN_IMAGE if at else image[0][0]
        ordered.append((place, at if place == IN_IMAGE else seed[0], fields))
    for rank, draft in zip(noise(seed, len(drafts)), drafts):
        place, kind, data = draft
        data = counted(data, frames) if kind == b"acTL" else fitted(kind, data, depth, color_type, colors)
        ordered.append((place, rank, kind + data))
    header = chunk(b"IHDR" + size + color[:2] + bytes(methods) + animation[:1])
    return bytes(signature) + header + b"".join([chunk(entry[2]) for entry in sorted(ordered)]) + bytes(end)
