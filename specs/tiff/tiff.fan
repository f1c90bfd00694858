# TIFF 6.0 with Adobe's technical notes (sub-IFDs, Deflate, JPEG, the floating-point predictor), BigTIFF and Exif.
#
# The rules draw a draft: pages of big-endian fields. `layout` makes the pixels that the fields describe and writes
# the directories in the byte order of the header. Pixels are noise, which is also valid output of any predictor.
# Left out: large images, transparency masks, LogLuv and WebP, and sample layouts that few readers know (mixed depths,
# complex numbers). JPEG blocks are flat, Zstandard blocks stored, and ICC profiles have a header and one tag only.

import hashlib
import lzma
import re
import struct
import zlib

<start> ::= <any_bytes> := layout(<container>, <arrangement>)
<any_bytes> ::= rb"[\x00-\xff]*"
<nothing> ::= b""
<text> ::= rb"[ -~]{1,12}"
<payload> ::= rb"[\x00-\xff]{0,12}"

<container> ::= <classic> | <classic> | <classic> | <bigtiff>
<classic> ::= <little_endian> | <big_endian>
<little_endian> ::= b"II*\x00" <little_endian_pages>
<big_endian> ::= b"MM\x00*" <pages>
<bigtiff> ::= <bigtiff_order> <bigtiff_page> <further_pages>

# Pillow cannot open a big-endian BigTIFF. Repeated branches make that one in 64.
<bigtiff_order> ::= <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <any_bigtiff_order>
<any_bigtiff_order> ::= <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_ii> | <big_mm>
<big_ii> ::= b"II+\x00"
<big_mm> ::= b"MM\x00+"

<arrangement> ::= <directory_place> <gaps>
<directory_place> ::= <before_data> | <after_data>
<before_data> ::= b"\x00"
<after_data> ::= b"\x01"
<gaps> ::= <packed> | <spaced>
<packed> ::= b"\x00"
<spaced> ::= rb"[\x02\x04\x06]"

# ---- Pages

<pages> ::= <page> <further_pages>
<further_pages> ::= <single_page> | <single_page> | <single_page> | <multi_page>
<single_page> ::= b""
<multi_page> ::= <further_page>{1,2}
<page> ::= <any_bytes> := field(0, <pointer>, <image>, <metadata>)
<further_page> ::= <any_bytes> := field(0, <pointer>, <image>, <page_number>, <page_metadata>)
<page_metadata> ::= <orientation>? <xmp>?
<bigtiff_page> ::= <any_bytes> := field(0, <pointer>, <image>, <metadata>, <wide_fields>)
<wide_fields> ::= <wide_field>?
# Pillow reads these depths from little-endian files only.
<little_endian_pages> ::= <pages> | <pages> | <pages> | <pages> | <pages> | <pages> | <pages> | <deep_page>
<deep_page> ::= <any_bytes> := field(0, <pointer>, <deep_image>, <metadata>)

<image> ::= (<any_shape> | <any_shape> | <any_shape> | <any_shape> | <any_shape> | <any_shape> | <any_shape>
    | <any_shape> | <any_shape> | <any_shape> | <any_shape> | <any_shape> | <subsampled> | <old_style_jpeg>)
<any_shape> ::= <size> <color> <storage>
<subsampled> ::= <even_size> <ycbcr_samples> <half_width_chroma> <dictionary_compression> <storage>
<old_style_jpeg> ::= <size> <ycbcr_samples> <no_subsampling> <old_jpeg> <strip_offsets> <strip_byte_counts>
<deep_image> ::= <size> <deep_grey> <any_compression> <storage>

# ---- Field types. A drafted field is a tag, a length, a type and the values.

<byte> ::= b"\x01"
<ascii> ::= b"\x02"
<short> ::= b"\x03"
<long> ::= b"\x04"
<rational> ::= b"\x05"
<undefined> ::= b"\x07"
# Drafted types that hold the fields of a directory: LONG (LONG8 in BigTIFF) and IFD.
<pointer> ::= b"\x84"
<ifd_pointer> ::= b"\x8d"

# ---- Size and storage. `layout` fills in the offsets and byte counts. In BigTIFF, long offsets are LONG8.

<size> ::= <small> | <small> | <one_pixel> | <one_tile> | <wide> | <tall>
<small> ::= <any_bytes> := size(<dimension_type>, <small_sides>)
<small_sides> ::= rb"[\x02-\x09]{2}"
<one_pixel> ::= <any_bytes> := size(<dimension_type>, b"\x01\x01")
<one_tile> ::= <any_bytes> := size(<dimension_type>, b"\x10\x10")
<wide> ::= <any_bytes> := size(<dimension_type>, <wide_sides>)
<wide_sides> ::= rb"[\x11-\x20][\x01-\x03]"
<tall> ::= <any_bytes> := size(<dimension_type>, <tall_sides>)
<tall_sides> ::= rb"[\x01-\x03][\x11-\x14]"
<even_size> ::= <any_bytes> := size(<dimension_type>, <even_sides>)
<even_sides> ::= rb"[\x02\x04\x08\x12][\x01-\x06]"
<dimension_type> ::= <short> | <long>

<storage> ::= <strips> | <strips> | <tiles>
<strips> ::= <strip_offsets> <strip_byte_counts> <rows_per_strip>?
<strip_offsets> ::= <any_bytes> := field(273, <offset_type>, <seed>)
<strip_byte_counts> ::= <any_bytes> := field(279, <offset_type>)
<rows_per_strip> ::= <any_bytes> := field(278, <strip_height>)
<strip_height> ::= <one_row> | <few_rows> | <unlimited>
<one_row> ::= <short> b"\x00\x01"
<few_rows> ::= <short> rb"\x00[\x02-\x08]"
<unlimited> ::= <long> b"\xff\xff\xff\xff"
<offset_type> ::= <short> | <long>
<tiles> ::= <tile_width> <tile_length> <tile_offsets> <tile_byte_counts>
<tile_width> ::= <any_bytes> := field(322, <short>, b"\x00\x10")
<tile_length> ::= <any_bytes> := field(323, <short>, b"\x00\x10")
<tile_offsets> ::= <any_bytes> := field(324, <long>, <seed>)
<tile_byte_counts> ::= <any_bytes> := field(325, <offset_type>)
<seed> ::= rb"[\x00-\xff]{4}"

# ---- Colour. Each kind has the depths, planes and compressions that go with it.

<color> ::= <bilevel> | <grey> | <grey> | <palette> | <rgb> | <rgb> | <cmyk> | <ycbcr> | <lab>

<bilevel> ::= <polarity> <one_bit>? <bilevel_compression> <fill_order>?
<polarity> ::= <white_is_zero> | <black_is_zero>
<white_is_zero> ::= <any_bytes> := field(262, <short>, b"\x00\x00")
<black_is_zero> ::= <any_bytes> := field(262, <short>, b"\x00\x01")
<fill_order> ::= <any_bytes> := field(266, <short>, <bit_order>)
<bit_order> ::= <high_bit_first> | <low_bit_first>
<high_bit_first> ::= b"\x00\x01"
<low_bit_first> ::= b"\x00\x02"

<grey> ::= <shallow_grey> | <eight_bit_grey> | <sixteen_bit_grey> | <signed_grey> | <float_grey> | <grey_alpha>
<shallow_grey> ::= <polarity> <shallow_depth> <fill_order>? <any_compression>
<shallow_depth> ::= <two_bits> | <four_bits>
<eight_bit_grey> ::= <polarity> <eight_bits> <unsigned>? <grey_compression> <grey_profile>?
<sixteen_bit_grey> ::= <black_is_zero> <sixteen_bits> <sample_compression>
<signed_grey> ::= <black_is_zero> <signed_depth> <signed> <sample_compression>
<signed_depth> ::= <eight_bits> | <sixteen_bits> | <thirty_two_bits>
<float_grey> ::= <polarity> <thirty_two_bits> <floating_point> <float_compression>
<grey_alpha> ::= <black_is_zero> <two_samples> <extra_sample> <sample_compression>
<deep_grey> ::= <twelve_bit_grey> | <inverted_sixteen_bit_grey> | <thirty_two_bit_grey>
<twelve_bit_grey> ::= <black_is_zero> <twelve_bits>
<inverted_sixteen_bit_grey> ::= <white_is_zero> <sixteen_bits>
<thirty_two_bit_grey> ::= <black_is_zero> <thirty_two_bits>

<palette> ::= <palette_color> <color_map> <palette_samples> <any_compression>
<palette_color> ::= <any_bytes> := field(262, <short>, b"\x00\x03")
# `layout` expands the seed to as many colours as the depth calls for.
<color_map> ::= <any_bytes> := field(320, <short>, <seed>)
<palette_samples> ::= <one_bit> | <two_bits> | <four_bits> | <eight_bits> | <index_and_alpha>
<index_and_alpha> ::= <two_samples> <straight_alpha>

<rgb> ::= <rgb_color> <rgb_samples> <rgb_profile>?
<rgb_color> ::= <any_bytes> := field(262, <short>, b"\x00\x02")
<rgb_samples> ::= <rgb_24> | <rgb_48> | <rgba_32> | <rgba_64> | <rgb_and_spare> | <rgb_and_several>
<rgb_24> ::= <three_samples> <all_unsigned>? <planar_configuration>? <sample_compression>
<rgb_48> ::= <three_deep_samples> <sample_compression>
<rgba_32> ::= <four_samples> <rgba_form> <sample_compression>
<rgba_form> ::= <extra_sample> | <alpha_plane>
<alpha_plane> ::= <straight_alpha> <planar>
<rgba_64> ::= <four_deep_samples> <extra_sample> <sample_compression>
<rgb_and_spare> ::= <four_samples> <spare_sample> <planar> <spare_plane_compression>
# Pillow cannot read a spare plane that is not compressed. Repeated branches make that one in 16.
<spare_plane_compression> ::= (<packbits> | <packbits> | <dictionary_compression> | <dictionary_compression>
    | <dictionary_compression> | <differenced> | <differenced> | <any_spare_plane>)
<any_spare_plane> ::= <packbits> | <uncompressed>
<rgb_and_several> ::= <six_samples> <three_extra_samples> <sample_compression>

<cmyk> ::= <separated_color> <cmyk_samples> <ink_set>? <sample_compression>
<separated_color> ::= <any_bytes> := field(262, <short>, b"\x00\x05")
<ink_set> ::= <any_bytes> := field(332, <short>, b"\x00\x01")
<cmyk_samples> ::= <cmyk_32> | <cmyk_64> | <cmyk_and_spare>
<cmyk_32> ::= <four_samples> <planar_configuration>?
<cmyk_64> ::= <four_deep_samples>
<cmyk_and_spare> ::= <five_samples> <spare_sample>

<ycbcr> ::= <ycbcr_samples> <no_subsampling> <ycbcr_compression>
<ycbcr_samples> ::= <ycbcr_color> <three_samples> <reference_black_white>
<ycbcr_color> ::= <any_bytes> := field(262, <short>, b"\x00\x06")
<reference_black_white> ::= <any_bytes> := field(532, <rational>, <full_range>)
<full_range> ::= rb"\x00{7}\x01\x00{3}\xff\x00{3}\x01(\x00{3}\x80\x00{3}\x01\x00{3}\xff\x00{3}\x01){2}"
<ycbcr_compression> ::= <any_compression> | <jpeg>
<no_subsampling> ::= <any_bytes> := field(530, <short>, b"\x00\x01\x00\x01")
<half_width_chroma> ::= <any_bytes> := field(530, <short>, b"\x00\x02\x00\x01")

<lab> ::= <lab_color> <three_samples> <sample_compression>
<lab_color> ::= <any_bytes> := field(262, <short>, b"\x00\x08")

<one_bit> ::= <any_bytes> := field(258, <short>, b"\x00\x01")
<two_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x02")
<four_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x04")
<eight_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x08")
<twelve_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x0c")
<sixteen_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x10")
<thirty_two_bits> ::= <any_bytes> := field(258, <short>, b"\x00\x20")
<two_samples> ::= <any_bytes> := samples(<depth_8>, 2)
<three_samples> ::= <any_bytes> := samples(<depth_8>, 3)
<four_samples> ::= <any_bytes> := samples(<depth_8>, 4)
<five_samples> ::= <any_bytes> := samples(<depth_8>, 5)
<six_samples> ::= <any_bytes> := samples(<depth_8>, 6)
<three_deep_samples> ::= <any_bytes> := samples(<depth_16>, 3)
<four_deep_samples> ::= <any_bytes> := samples(<depth_16>, 4)
<depth_8> ::= b"\x00\x08"
<depth_16> ::= b"\x00\x10"

<unsigned> ::= <any_bytes> := field(339, <short>, b"\x00\x01")
<all_unsigned> ::= <any_bytes> := field(339, <short>, b"\x00\x01\x00\x01\x00\x01")
<signed> ::= <any_bytes> := field(339, <short>, b"\x00\x02")
<floating_point> ::= <any_bytes> := field(339, <short>, b"\x00\x03")

<extra_sample> ::= <spare_sample> | <premultiplied_alpha> | <straight_alpha>
<spare_sample> ::= <any_bytes> := field(338, <short>, b"\x00\x00")
<premultiplied_alpha> ::= <any_bytes> := field(338, <short>, b"\x00\x01")
<straight_alpha> ::= <any_bytes> := field(338, <short>, b"\x00\x02")
<three_extra_samples> ::= <any_bytes> := field(338, <short>, <extra_meanings>)
<extra_meanings> ::= rb"\x00[\x00-\x02]\x00{4}"

<planar_configuration> ::= <chunky> | <planar> | <planar>
<chunky> ::= <any_bytes> := field(284, <short>, b"\x00\x01")
<planar> ::= <any_bytes> := field(284, <short>, b"\x00\x02")

<grey_profile> ::= <any_bytes> := profile(b"GRAY", <undefined>, <text>)
<rgb_profile> ::= <any_bytes> := profile(b"RGB ", <undefined>, <text>)

# ---- Compression

<any_compression> ::= <uncompressed> | <uncompressed> | <uncompressed> | <packbits> | <dictionary_compression>
<dictionary_compression> ::= <lzw> | <lzw> | <lzw> | <deflate> | <deflate> | <legacy_deflate> | <xz> | <zstandard>
<sample_compression> ::= <any_compression> | <any_compression> | <any_compression> | <differenced>
<differenced> ::= <dictionary_compression> <horizontal_predictor>
<grey_compression> ::= <sample_compression> | <sample_compression> | <jpeg>
<float_compression> ::= <any_compression> | <float_differenced>
<float_differenced> ::= <dictionary_compression> <float_predictor>
<bilevel_compression> ::= <any_compression> | <any_compression> | <modified_huffman> | <group_3> | <group_4>

<uncompressed> ::= <no_compression>?
<no_compression> ::= <any_bytes> := field(259, <short>, b"\x00\x01")
<modified_huffman> ::= <any_bytes> := field(259, <short>, b"\x00\x02")
<group_3> ::= <t4> <t4_options>?
<t4> ::= <any_bytes> := field(259, <short>, b"\x00\x03")
<t4_options> ::= <any_bytes> := field(292, <long>, <t4_coding>)
<t4_coding> ::= <one_dimensional> | <two_dimensional> | <aligned_lines>
<one_dimensional> ::= b"\x00\x00\x00\x00"
<two_dimensional> ::= b"\x00\x00\x00\x01"
<aligned_lines> ::= b"\x00\x00\x00\x04"
<group_4> ::= <any_bytes> := field(259, <short>, b"\x00\x04")
<lzw> ::= <any_bytes> := field(259, <short>, b"\x00\x05")
<old_jpeg> ::= <old_jpeg_compression> <jpeg_process> <jpeg_stream> <jpeg_stream_length>
<old_jpeg_compression> ::= <any_bytes> := field(259, <short>, b"\x00\x06")
<jpeg_process> ::= <any_bytes> := field(512, <short>, b"\x00\x01")
# `layout` points these at the only strip.
<jpeg_stream> ::= <any_bytes> := field(513, <long>)
<jpeg_stream_length> ::= <any_bytes> := field(514, <long>)
<jpeg> ::= <jpeg_compression> <jpeg_tables>?
<jpeg_compression> ::= <any_bytes> := field(259, <short>, b"\x00\x07")
# `layout` moves the tables here from the strips.
<jpeg_tables> ::= <any_bytes> := field(347, <undefined>)
<deflate> ::= <any_bytes> := field(259, <short>, b"\x00\x08")
<packbits> ::= <any_bytes> := field(259, <short>, b"\x80\x05")
<legacy_deflate> ::= <any_bytes> := field(259, <short>, b"\x80\xb2")
<xz> ::= <any_bytes> := field(259, <short>, b"\x88\x6d")
<zstandard> ::= <any_bytes> := field(259, <short>, b"\xc3\x50")
<horizontal_predictor> ::= <any_bytes> := field(317, <short>, b"\x00\x02")
<float_predictor> ::= <any_bytes> := field(317, <short>, b"\x00\x03")

# ---- Metadata

<metadata> ::= <description>? <orientation>? <resolution>? <embedded>? <directories>? <private_field>?
<embedded> ::= <xmp> | <photoshop> | <iptc>
<directories> ::= <exif_directory> | <gps_directory> | <exif_and_gps> | <sub_ifds>
<exif_and_gps> ::= <exif_directory> <gps_directory>

<description> ::= <any_bytes> := field(270, <ascii>, <string>)
<string> ::= <empty_string> | <inline_string> | <long_string> | <several_strings>
<empty_string> ::= b"\x00"
<inline_string> ::= rb"[ -~]{1,3}\x00"
<long_string> ::= rb"[ -~]{8,16}\x00"
<several_strings> ::= rb"([ -~]{1,4}\x00){2,3}"
<page_number> ::= <any_bytes> := field(297, <short>, <page_of_unknown_total>)
<page_of_unknown_total> ::= rb"\x00[\x00-\x09]\x00\x00"

<orientation> ::= <any_bytes> := field(274, <short>, <turn>)
<turn> ::= <upright> | <flipped> | <transposed>
<upright> ::= b"\x00\x01"
<flipped> ::= rb"\x00[\x02-\x04]"
<transposed> ::= rb"\x00[\x05-\x08]"

<resolution> ::= <x_resolution> <y_resolution> <resolution_unit>?
<x_resolution> ::= <any_bytes> := field(282, <rational>, <fraction>)
<y_resolution> ::= <any_bytes> := field(283, <rational>, <fraction>)
<fraction> ::= rb"\x00\x00[\x00-\xff][\x01-\xff]" rb"\x00\x00\x00[\x01\x02\x0a\x64]"
<resolution_unit> ::= <any_bytes> := field(296, <short>, <unit>)
<unit> ::= <no_unit> | <inch> | <centimetre>
<no_unit> ::= b"\x00\x01"
<inch> ::= b"\x00\x02"
<centimetre> ::= b"\x00\x03"

<xmp> ::= <any_bytes> := field(700, <xmp_type>, <xmp_packet>)
<xmp_type> ::= <byte> | <undefined>
<xmp_packet> ::= b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' <rdf_start> <xmp_property> b'"/></rdf:RDF></x:xmpmeta>'
<rdf_start> ::= b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
<xmp_property> ::= <xmp_orientation> | <xmp_rating>
<xmp_orientation> ::= b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="' rb"[1-8]"
<xmp_rating> ::= b'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="' rb"[0-5]"
<iptc> ::= <any_bytes> := field(33723, <undefined>, <iptc_records>)
<iptc_records> ::= b"\x1c\x02\x00\x00\x02\x00\x04" rb"(\x1c\x02\x19\x00\x03[a-z]{3}){0,3}"
<photoshop> ::= <any_bytes> := field(34377, <byte>, <resource_blocks>)
<resource_blocks> ::= <resource_block> <resource_block>?
<resource_block> ::= <any_bytes> := resource_block(<resource>, <resource_name>)
<resource> ::= rb"\x0f[\xa0-\xff]" <payload>
<resource_name> ::= <nothing> | <text>

<exif_directory> ::= <any_bytes> := field(34665, <pointer>, <exif_fields>)
<exif_fields> ::= <exif_version> <exposure_time> <digital_zoom>? <interoperability>?
<exif_version> ::= <any_bytes> := field(36864, <undefined>, b"0232")
<exposure_time> ::= <any_bytes> := field(33434, <rational>, <fraction>)
# Cameras write 0/0 when no zoom was used.
<digital_zoom> ::= <any_bytes> := field(41988, <rational>, b"\x00\x00\x00\x00\x00\x00\x00\x00")
<interoperability> ::= <any_bytes> := field(40965, <pointer>, <interoperability_index>)
<interoperability_index> ::= <any_bytes> := field(1, <ascii>, b"R98\x00")
<gps_directory> ::= <any_bytes> := field(34853, <pointer>, <gps_version>, <latitude_side>, <latitude>)
<gps_version> ::= <any_bytes> := field(0, <byte>, b"\x02\x03\x00\x00")
<latitude_side> ::= <any_bytes> := field(1, <ascii>, b"N\x00")
<latitude> ::= <any_bytes> := field(2, <rational>, <degrees>)
<degrees> ::= rb"(\x00\x00\x00[\x00-\x3b]\x00\x00\x00\x01){3}"

# Drafted pointers with one tag become one field.
<sub_ifds> ::= <sub_ifd> <second_sub_ifd>?
<sub_ifd> ::= <any_bytes> := field(330, <sub_ifd_type>, <reduced_image>)
<second_sub_ifd> ::= <any_bytes> := field(330, <pointer>, <reduced_image>)
<sub_ifd_type> ::= <pointer> | <ifd_pointer>
<reduced_image> ::= <reduced> <one_pixel> <black_is_zero> <eight_bits> <strip_offsets> <strip_byte_counts>
<reduced> ::= <any_bytes> := field(254, <long>, b"\x00\x00\x00\x01")

<private_field> ::= <any_bytes> := field(65000, <field_type>)
<field_type> ::= (<bytes> | <characters> | <shorts> | <longs> | <rationals> | <signed_bytes> | <undefined_bytes>
    | <signed_shorts> | <signed_longs> | <signed_rationals> | <floats> | <doubles> | <rare_type>)
# libtiff prints an error for each field of a future type, so these are kept rare.
<rare_type> ::= <doubles> | <doubles> | <doubles> | <doubles> | <doubles> | <doubles> | <doubles> | <future_type>
<bytes> ::= <byte> rb"[\x00-\xff]{1,9}"
<characters> ::= <ascii> <string>
<shorts> ::= <short> rb"([\x00-\xff]{2}){1,5}"
<longs> ::= <long> rb"([\x00-\xff]{4}){1,3}"
<rationals> ::= <rational> rb"([\x00-\xff]{7}[\x01-\xff]){1,2}"
<signed_bytes> ::= b"\x06" rb"[\x00-\xff]{1,9}"
<undefined_bytes> ::= <undefined> rb"[\x00-\xff]{1,9}"
<signed_shorts> ::= b"\x08" rb"([\x00-\xff]{2}){1,5}"
<signed_longs> ::= b"\x09" rb"([\x00-\xff]{4}){1,3}"
<signed_rationals> ::= b"\x0a" rb"([\x00-\xff]{7}[\x01-\xff]){1,2}"
<floats> ::= b"\x0b" rb"([\x00-\xff]{4}){1,3}"
<doubles> ::= b"\x0c" rb"([\x00-\xff]{8}){1,2}"
# Readers are to skip fields of a type that they do not know.
<future_type> ::= rb"[\x13-\x3f]" rb"[\x00-\xff]"
<wide_field> ::= <any_bytes> := field(65001, <wide_type>)
<wide_type> ::= <long8s> | <signed_long8s>
<long8s> ::= b"\x10" rb"([\x00-\xff]{8}){1,2}"
<signed_long8s> ::= b"\x11" rb"([\x00-\xff]{8}){1,2}"


# Bytes in one value of each type.
TYPE_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
# A page that claims more rows or columns than this gets too little data.
LONGEST_SIDE = 48
REVERSED_BITS = bytes([int(bin(256 + byte)[:2:-1], 2) for byte in range(256)])
NINE_BITS = [bin(512 + code)[3:] for code in range(512)]
# T.4 codes for runs of 0 to 7 white pixels, and of black ones.
RUNS = [
    ["00110101", "000111", "0111", "1000", "1011", "1100", "1110", "1111"],
    ["0000110111", "010", "11", "10", "011", "0011", "0010", "00011"],
]
END_OF_LINE = "000000000001"
# One quantization table, DC codes 0 and 10 for differences of no bits and two bits, and AC code 0 for end of block.
JPEG_TABLES = b"\xff\xdb\x00\x43\x00" + b"\x20" * 64
JPEG_TABLES += b"\xff\xc4\x00\x15\x00\x01\x01" + bytes(14) + b"\x00\x02" + b"\xff\xc4\x00\x14\x10\x01" + bytes(16)


def number(data):
    return int.from_bytes(data, "big")


def noise(seed, length):
    return hashlib.shake_128(seed).digest(length)


def field(tag, *parts):
    data = b"".join(map(bytes, parts))
    return struct.pack(">2H", tag, len(data)) + data


def drafted(draft):
    """Undoes `field` for a run of fields: the tag, type and values of each."""
    found = []
    at = 0
    while at + 4 < len(draft):
        end = at + 4 + number(draft[at + 2:at + 4])
        found.append((number(draft[at:at + 2]), draft[at + 4], draft[at + 5:end]))
        at = end
    return found


def size(kind, sides):
    kind, sides = bytes(kind), bytes(sides)
    padding = bytes(TYPE_SIZES.get(number(kind), 1) - 1)
    return field(256, kind, padding, sides[:1]) + field(257, kind, padding, sides[1:])


def samples(depth, count):
    return field(258, b"\x03", bytes(depth) * count) + field(277, bytes([3, 0, count]))


def profile(space, kind, notice):
    text = b"text" + bytes(4) + bytes(notice) + bytes(4 - len(bytes(notice)) % 4)
    data = struct.pack(">3I", 144 + len(text), 0, 0x02100000) + b"scnr" + space + b"XYZ " + bytes(12) + b"acsp"
    data += bytes(28) + struct.pack(">3I48xI4s2I", 63190, 65536, 54061, 1, b"cprt", 144, len(text)) + text
    return field(34675, kind, data)


def resource_block(resource, name):
    resource, name = bytes(resource), bytes(name)
    header = b"8BIM" + resource[:2] + bytes([len(name)]) + name + bytes(1 - len(name) % 2)
    return header + struct.pack(">I", len(resource[2:])) + resource[2:] + bytes(len(resource) % 2)


def from_bits(bits, padding="0"):
    bits += padding * (-len(bits) % 8)
    return int("0" + bits, 2).to_bytes(len(bits) // 8, "big")


def packbits(row):
    data = b""
    for at, part in enumerate(re.split(b"(\x00{3,128})", row)):
        if at % 2:
            data += bytes([257 - len(part), 0])
        else:
            for first in range(0, len(part), 128):
                data += bytes([len(part[first:first + 128]) - 1]) + part[first:first + 128]
    return data


def lzw(data):
    """Clears the table often enough for all codes to have nine bits."""
    codes = []
    for first in range(0, len(data), 250):
        codes.append(256)
        table = {}
        code = data[first]
        for byte in data[first + 1:first + 250]:
            key = code * 256 + byte
            if key in table:
                code = table[key]
            else:
                table[key] = 258 + len(table)
                codes.append(code)
                code = byte
        codes.append(code)
    return from_bits("".join(map(NINE_BITS.__getitem__, codes + [257])))


def fax(compression, options, width, rows, seed):
    """Rows of short runs. In two dimensions, a row either repeats the one above or is coded horizontally."""
    bits = ""
    runs = []
    for row in range(rows):
        if row % 2 == 0:
            runs = []
            for byte in noise(seed + bytes([row]), width):
                if sum(runs) < width:
                    runs.append(min(1 + byte % 7, width - sum(runs)))
        codes = [RUNS[at % 2][run] for at, run in enumerate(runs)]
        if compression == 2:
            bits += "".join(codes)
            bits += "0" * (-len(bits) % 8)
        elif compression == 3:
            bits += "0" * (-(len(bits) + 12) % 8 if options & 4 else 0) + END_OF_LINE
            bits += "0" + "1" * len(runs) if options & 1 and row % 2 else "1" * (options & 1) + "".join(codes)
        elif row % 2:
            bits += "1" * len(runs)
        else:
            bits += "".join(["001" + white + black for white, black in zip(codes[::2], codes[1::2] + RUNS[1][:1])])
    return from_bits(bits + END_OF_LINE * 2 * (compression == 4))


def jpeg(width, rows, count, tables, seed):
    frame = struct.pack(">2HB2HB", 0xFFC0, 8 + 3 * count, 8, rows, width, count)
    scan = struct.pack(">2HB", 0xFFDA, 6 + 2 * count, count)
    for component in range(1, count + 1):
        frame += bytes([component, 0x11, 0])
        scan += bytes([component, 0])
    blocks = noise(seed, (width + 7) // 8 * ((rows + 7) // 8) * count)
    data = from_bits("".join([["00", "10000", "10110"][byte % 3] for byte in blocks]), "1")
    return b"\xff\xd8" + tables + frame + scan + b"\x00\x3f\x00" + data.replace(b"\xff", b"\xff\x00") + b"\xff\xd9"


def block(tags, width, rows, count, seed):
    """One strip or tile, with `count` samples a pixel."""
    compression = number(tags.get(259, b"\x01"))
    if compression in (2, 3, 4):
        return fax(compression, number(tags.get(292, b"")), width, rows, seed)
    if compression in (6, 7):
        return jpeg(width, rows, count, b"" if 347 in tags else JPEG_TABLES, seed)
    length = (width * count * min(number(tags.get(258, b"\x01")[:2]), 64) + 7) // 8
    if tags.get(530) == b"\x00\x02\x00\x01":
        length = (width + 1) // 2 * 4
    source = noise(seed, length * rows)
    lines = [bytes(length) if row % 3 == 2 else source[row * length:(row + 1) * length] for row in range(rows)]
    data = b"".join(map(packbits, lines) if compression == 32773 else lines)
    if compression == 5:
        return lzw(data)
    if compression in (8, 32946):
        packer = zlib.compressobj(6, zlib.DEFLATED, 9, 1)
        return packer.compress(data) + packer.flush()
    if compression == 34925:
        filters = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 4096}]
        return lzma.compress(data, check=lzma.CHECK_NONE, filters=filters)
    if compression == 50000:
        return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + struct.pack("<I", 8 * len(data) + 1)[:3] + data
    return data


def blocks(tags, seed):
    """The strips or tiles of a page, plane after plane."""
    width, height = [min(number(tags.get(tag, b"")), LONGEST_SIDE) for tag in (256, 257)]
    count = min(number(tags.get(277, b"\x01")), 8)
    planes = count if tags.get(284) == b"\x00\x02" else 1
    if 324 in tags:
        across, down = [min(max(number(tags.get(tag, b"")), 8), LONGEST_SIDE) for tag in (322, 323)]
        shapes = [(across, down)] * (len(range(0, width, across)) * len(range(0, height, down)))
    else:
        down = number(tags.get(278, b"")) or LONGEST_SIDE
        shapes = [(width, min(down, height - top)) for top in range(0, height, down)]
    # Three different blocks of a shape are enough, and keep this quick.
    made = {}
    found = []
    for at, shape in enumerate(shapes * planes):
        if (at % 3, shape) not in made:
            made[(at % 3, shape)] = block(tags, shape[0], shape[1], count // max(planes, 1), seed + bytes([at % 3]))
        found.append(made[(at % 3, shape)])
    if tags.get(266) == b"\x00\x02":
        return [data.translate(REVERSED_BITS) for data in found]
    return found


def append(out, data, gap):
    """Adds data at an even offset, and returns that."""
    out.extend(bytes(len(out) % 2 + gap))
    out.extend(data)
    return len(out) - len(data)


def numbers(kind, values):
    width = TYPE_SIZES.get(kind, 1)
    return b"".join([(value % 256 ** width).to_bytes(width, "big") for value in values])


def write_pixels(out, tags, kinds, big, gap):
    for offsets, counts in [(273, 279), (324, 325)]:
        if offsets in tags:
            data = blocks(tags, tags[offsets])
            if big and kinds[offsets] == 4:
                kinds[offsets] = 16
            tags[offsets] = numbers(kinds[offsets], [append(out, one, gap) for one in data])
            if counts in tags:
                tags[counts] = numbers(kinds[counts], map(len, data))
    for copy, original in [(513, 273), (514, 279)]:
        if copy in tags:
            tags[copy] = numbers(4, [number(tags.get(original, b""))])
    if 320 in tags:
        tags[320] = noise(tags[320], 6 * 2 ** min(number(tags.get(258, b"")[:2]), 8))
    if 347 in tags:
        tags[347] = b"\xff\xd8" + JPEG_TABLES + b"\xff\xd9"


def write_directory(out, draft, form):
    """Adds a directory and all that it points to. Returns its offset, and that of its link to the next one."""
    order, big, data_first, gap = form
    count_code, word_code, word = ("Q", "Q", 8) if big else ("H", "I", 4)
    fields = drafted(draft)
    tags = dict([(tag, data) for tag, kind, data in fields])
    kinds = dict([(tag, kind) for tag, kind, data in fields[::-1]])
    length = struct.calcsize(order + count_code) + len(tags) * (4 + 2 * word) + word
    at = 0 if data_first else append(out, bytes(length), gap)
    write_pixels(out, tags, kinds, big, gap)
    entries = []
    for tag in sorted(tags):
        kind, data = kinds[tag], tags[tag]
        if kind in (0x84, 0x8D):
            kind = 16 if big and kind == 0x84 else kind - 128
            data = numbers(kind, [write_directory(out, one[2], form)[0] for one in fields if one[0] == tag])
        width = TYPE_SIZES.get(kind, 1)
        if order == "<" and width > 1:
            step = 4 if kind in (5, 10) else width
            swapped = bytearray(len(data) // step * step)
            for lane in range(step):
                swapped[lane::step] = data[step - 1 - lane:len(swapped):step]
            data = bytes(swapped)
        value = struct.pack(order + word_code, append(out, data, gap)) if len(data) > word else data
        head = struct.pack(order + "2H" + word_code, tag, kind, len(data) // width)
        entries.append(head + value.ljust(word, b"\x00"))
    at = at or append(out, bytes(length), gap)
    table = struct.pack(order + count_code, len(entries)) + b"".join(entries)
    out[at:at + len(table)] = table
    return at, at + len(table)


def layout(container, arrangement):
    draft, arrangement = bytes(container), bytes(arrangement)
    order = "<" if draft[:2] == b"II" else ">"
    big = b"+" in draft[2:4]
    out = bytearray(draft[:4] + (struct.pack(order + "2HQ", 8, 0, 0) if big else bytes(4)))
    link = 8 if big else 4
    for tag, kind, page in drafted(draft[4:]):
        at, next_link = write_directory(out, page, (order, big, arrangement[0], arrangement[1] % 8))
        struct.pack_into(order + ("Q" if big else "I"), out, link, at)
        link = next_link
    return bytes(out)
