# JPEG after ITU T.81, with JFIF (T.871), Adobe's marker (T.872), Exif, MPF, ICC, XMP and Photoshop resources.
#
# The rules draw the file's segments. `encode` completes the frame and scan headers and writes the coded data.
# Left out: large images, the hierarchical process and lossless arithmetic coding (common decoders have neither).
# Arithmetic scans are empty, which stands for a run of zero bytes. ICC profiles have a header and one tag only.

import functools
import hashlib
import struct

<start> ::= <file>
<file> ::= <single_picture> | <single_picture> | <single_picture> | <multi_picture>
<single_picture> ::= <picture> <trailing_data>?
<trailing_data> ::= rb"[\x00-\xff]{1,8}"
<picture> ::= <any_bytes> := encode(<soi>, <coding>, <metadata>, <end>)
<any_bytes> ::= rb"[\x00-\xff]*"
<soi> ::= b"\xff\xd8"
<end> ::= <fill_bytes>? <eoi>
<eoi> ::= b"\xff\xd9"
<fill_bytes> ::= rb"\xff{1,3}"
<seed> ::= rb"[\x00-\xff]{3}"
<payload> ::= rb"[\x00-\xff]{0,12}"

<coding> ::= <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <dct> | <lossless>
<dct> ::= <color> <process>

# ---- Colour. The drafted segment 0x02 holds the frame's components; the metadata takes its place in the file.

<color> ::= <grey> | <ycbcr> | <ycbcr> | <rgb> | <cmyk> | <ycck>
<grey> ::= <jfif>? <grey_components> <grey_profile>?
<ycbcr> ::= <ycbcr_marker> <ycbcr_components> <rgb_profile>?
<rgb> ::= <rgb_components> <adobe_untransformed>? <rgb_profile>?
<cmyk> ::= <cmyk_components> <adobe_untransformed>? <cmyk_profile>?
<ycck> ::= <ycck_components> <adobe_ycck> <cmyk_profile>?
<ycbcr_marker> ::= <jfif> | <jfif> | <adobe_ycbcr> | <unmarked>
<unmarked> ::= b""

<grey_components> ::= <any_bytes> := segment(<one_component>)
<one_component> ::= b"\x02\x01" b"\x01" rb"(\x11|\x11|\x22|\x41)" b"\x00"
<ycbcr_components> ::= <any_bytes> := segment(<luma_and_chroma>)
<luma_and_chroma> ::= b"\x02\x03" b"\x01" <sampling> b"\x00" b"\x02\x11\x01" b"\x03\x11\x01"
<rgb_components> ::= <any_bytes> := segment(<lettered_rgb>)
<lettered_rgb> ::= b"\x02\x03" b"R\x11\x00" b"G\x11\x00" b"B\x11\x00"
<cmyk_components> ::= <any_bytes> := segment(<lettered_cmyk>)
<lettered_cmyk> ::= b"\x02\x04" b"C\x11\x00" b"M\x11\x00" b"Y\x11\x00" b"K\x11\x00"
<ycck_components> ::= <any_bytes> := segment(<numbered_ycck>)
<numbered_ycck> ::= b"\x02\x04" b"\x01" <sampling> b"\x00" b"\x02\x11\x01" b"\x03\x11\x01" b"\x04\x11\x00"
<sampling> ::= <full_chroma> | <half_width> | <half_height> | <half_both> | <quarter_width> | <third_width>
<full_chroma> ::= b"\x11"
<half_width> ::= b"\x21"
<half_height> ::= b"\x12"
<half_both> ::= b"\x22"
<quarter_width> ::= b"\x41"
<third_width> ::= b"\x31"

<adobe_untransformed> ::= <any_bytes> := segment(<adobe>, b"\x00")
<adobe_ycbcr> ::= <any_bytes> := segment(<adobe>, b"\x01")
<adobe_ycck> ::= <any_bytes> := segment(<adobe>, b"\x02")
<adobe> ::= b"\xeeAdobe" rb"\x00[\x64\x65]" rb"[\x00\x80]\x00" b"\x00\x00"

<jfif> ::= <jfif_header> | <jfif_header> | <extended_jfif>
<extended_jfif> ::= <jfif_header> <jfxx_segment>
<jfif_header> ::= <any_bytes> := segment(<jfif_fields>)
<jfif_fields> ::= b"\xe0JFIF\x00" rb"\x01[\x00-\x02]" <density_unit> <density> <density> <jfif_thumbnail>
<density_unit> ::= <aspect_ratio> | <per_inch> | <per_centimetre>
<aspect_ratio> ::= b"\x00"
<per_inch> ::= b"\x01"
<per_centimetre> ::= b"\x02"
<density> ::= rb"(\x00\x01|\x00\x48|\xff\xff|[\x00-\xff][\x01-\xff])"
<jfif_thumbnail> ::= <no_pixels> | <rgb_pixels>
<no_pixels> ::= b"\x00\x00"
<rgb_pixels> ::= b"\x02\x01" rb"[\x00-\xff]{6}"
<jfxx_segment> ::= <any_bytes> := segment(<jfxx_fields>)
<jfxx_fields> ::= b"\xe0JFXX\x00" <jfxx_thumbnail>
<jfxx_thumbnail> ::= <coded> | <paletted> | <uncoded>
<coded> ::= b"\x10" <plain_picture>
<paletted> ::= b"\x11\x01\x01" rb"[\x00-\xff]{6}\x00{762}" rb"[\x00\x01]"
<uncoded> ::= b"\x13" <rgb_pixels>

<grey_profile> ::= <any_bytes> := profile(b"GRAY", <profile_chunks>, <text>)
<rgb_profile> ::= <any_bytes> := profile(b"RGB ", <profile_chunks>, <text>)
<cmyk_profile> ::= <any_bytes> := profile(b"CMYK", <profile_chunks>, <text>)
<profile_chunks> ::= <one_chunk> | <in_order> | <out_of_order>
<one_chunk> ::= b"\x01"
<in_order> ::= rb"\x01\x02\x03?"
<out_of_order> ::= rb"(\x02\x01|\x03\x01\x02)"

# ---- Frames

<process> ::= <baseline> | <baseline> | <extended> | <progressive> | <progressive> | <arithmetic>
<baseline> ::= <baseline_order> <restart_interval>? <sequential_scans>
<baseline_order> ::= <tables_around_frame> | <tables_first> | <frame_first> | <implied_huffman_tables>
<tables_around_frame> ::= <quantization> <sof0> <huffman>
<tables_first> ::= <huffman> <quantization> <sof0>
<frame_first> ::= <sof0> <misc_segment> <quantization> <huffman>
# As in Motion JPEG, which relies on the tables of annex K.
<implied_huffman_tables> ::= <quantization> <sof0>
<extended> ::= <quantization> <wide_quantization>? <sof1> <huffman> <restart_interval>? <sequential_scans>
<progressive> ::= <quantization> <sof2> <huffman> <restart_interval>? <progression>
<arithmetic> ::= <quantization> <conditioning>? <arithmetic_process>
<arithmetic_process> ::= <arithmetic_sequential> | <arithmetic_progressive>
<arithmetic_sequential> ::= <sof9> <interleaved>
<arithmetic_progressive> ::= <sof10> <dc_only>
<lossless> ::= <lossless_color> <sof3> <huffman> <lossless_scan>
<lossless_color> ::= <grey_components> | <lossless_rgb>
<lossless_rgb> ::= <rgb_components> <adobe_untransformed>

<sof0> ::= <any_bytes> := segment(b"\xc0", <eight_bits>, <size>)
<sof1> ::= <any_bytes> := segment(b"\xc1", <precision>, <size>)
<sof2> ::= <any_bytes> := segment(b"\xc2", <eight_bits>, <size>)
<sof3> ::= <any_bytes> := segment(b"\xc3", <eight_bits>, <size>)
<sof9> ::= <any_bytes> := segment(b"\xc9", <eight_bits>, <size>)
<sof10> ::= <any_bytes> := segment(b"\xca", <eight_bits>, <size>)

# Pillow refuses twelve bits. Repeated branches make that one extended frame in 36.
<precision> ::= <eight_bits> | <eight_bits> | <eight_bits> | <eight_bits> | <eight_bits> | <any_precision>
<any_precision> ::= <eight_bits> | <eight_bits> | <eight_bits> | <eight_bits> | <eight_bits> | <twelve_bits>
<eight_bits> ::= b"\x08"
<twelve_bits> ::= b"\x0c"

<size> ::= <one_pixel> | <one_block> | <partial_blocks> | <one_row> | <one_column>
<one_pixel> ::= b"\x00\x01" b"\x00\x01"
<one_block> ::= b"\x00\x08" b"\x00\x08"
<partial_blocks> ::= rb"\x00[\x09-\x0f\x11]" rb"\x00[\x09-\x0f\x11]"
<one_row> ::= b"\x00\x01" rb"\x00[\x02-\x50]"
<one_column> ::= rb"\x00[\x02-\x28]" b"\x00\x01"

# ---- Tables. The first component uses Huffman tables 0, the others tables 1.

<quantization> ::= <joined_tables> | <separate_tables> | <redefined_table> | <four_tables>
<joined_tables> ::= <any_bytes> := segment(b"\xdb", <table_0>, <table_1>)
<separate_tables> ::= <dqt_1> <dqt_0>
<redefined_table> ::= <dqt_0> <joined_tables>
<four_tables> ::= <any_bytes> := segment(b"\xdb", <table_0>, <table_1>, <spare_tables>)
<dqt_0> ::= <any_bytes> := segment(b"\xdb", <table_0>)
<dqt_1> ::= <any_bytes> := segment(b"\xdb", <table_1>)
<table_0> ::= b"\x00" <steps>
<table_1> ::= b"\x01" <steps>
<spare_tables> ::= b"\x02" <steps> b"\x03" <steps>
<steps> ::= rb"[\x01-\x10][\x01-\x20]{62}[\x01-\xff]"
# T.81 keeps 16-bit steps for 12-bit samples, but libjpeg writes them in extended frames of 8 bits too.
<wide_quantization> ::= <any_bytes> := segment(b"\xdb", <wide_table>)
<wide_table> ::= b"\x10" rb"(\x00[\x01-\x20]){62}([\x01-\x03][\x00-\xff]){2}"

<huffman> ::= <one_segment> | <two_segments>
<one_segment> ::= <any_bytes> := segment(b"\xc4", <dc_tables>, <ac_tables>)
<two_segments> ::= <ac_segment> <dc_segment>
<dc_segment> ::= <any_bytes> := segment(b"\xc4", <dc_tables>)
<ac_segment> ::= <any_bytes> := segment(b"\xc4", <ac_tables>)
<dc_tables> ::= b"\x00" <code_lengths> <dc_symbols> b"\x01" <equal_codes> <dc_symbols>
<ac_tables> ::= b"\x10" <code_lengths> <ac_symbols> b"\x11" <growing_codes> <ac_symbols>
<dc_symbols> ::= b"\x00\x01\x02\x03\x04\x05\x06"
<ac_symbols> ::= b"\x00\x01\x02\x03\x10\x11\xf0"
<code_lengths> ::= <equal_codes> | <growing_codes> | <longest_codes>
<equal_codes> ::= rb"\x00\x00\x07\x00{13}"
<growing_codes> ::= rb"\x01{7}\x00{9}"
<longest_codes> ::= rb"\x01\x01\x00{13}\x05"

<conditioning> ::= <any_bytes> := segment(<dac>)
<dac> ::= b"\xcc" b"\x00" rb"[\x10\x21\x52]" b"\x10" rb"[\x01-\x3f]"
<restart_interval> ::= <any_bytes> := segment(b"\xdd", <restarts>)
<restarts> ::= <every_unit> | <every_few_units> | <beyond_the_image> | <disabled>
<every_unit> ::= b"\x00\x01"
<every_few_units> ::= rb"\x00[\x02\x03]"
<beyond_the_image> ::= rb"[\x01-\xff][\x00-\xff]"
<disabled> ::= b"\x00\x00"

# ---- Scans. A drafted header says how to group the components, then has Ss, Se, Ah and Al, then a seed.

<together> ::= b"\x00"
<apart> ::= b"\x01"
<first_apart> ::= b"\x02"
<sequential_scans> ::= <fill_bytes>? <interleaving> <segment_after_scans>?
<segment_after_scans> ::= <misc_segment>
<interleaving> ::= <interleaved> | <interleaved> | <scan_per_component> | <first_component_alone>
<interleaved> ::= <any_bytes> := segment(b"\xda", <together>, <all_coefficients>, <seed>)
<scan_per_component> ::= <any_bytes> := segment(b"\xda", <apart>, <all_coefficients>, <seed>)
<first_component_alone> ::= <any_bytes> := segment(b"\xda", <first_apart>, <all_coefficients>, <seed>)
<all_coefficients> ::= b"\x00\x3f\x00"

<progression> ::= <dc_only> | <spectral_selection> | <successive_approximation>
<dc_only> ::= <any_bytes> := segment(b"\xda", <together>, b"\x00\x00\x00", <seed>)
<spectral_selection> ::= <dc_only> <between_scans> <low_band> <high_band>
<successive_approximation> ::= <coarse_dc> <coarse_ac> <between_scans> <refined_dc> <refined_ac>
<between_scans> ::= <nothing> | <huffman> | <restart_interval> | <misc_segment> | <fill_bytes>
<nothing> ::= b""
<low_band> ::= <any_bytes> := segment(b"\xda", <apart>, b"\x01\x05\x00", <seed>)
<high_band> ::= <any_bytes> := segment(b"\xda", <apart>, b"\x06\x3f\x00", <seed>)
<coarse_dc> ::= <any_bytes> := segment(b"\xda", <first_apart>, b"\x00\x00\x01", <seed>)
<coarse_ac> ::= <any_bytes> := segment(b"\xda", <apart>, b"\x01\x3f\x01", <seed>)
<refined_dc> ::= <any_bytes> := segment(b"\xda", <together>, b"\x00\x00\x10", <seed>)
<refined_ac> ::= <any_bytes> := segment(b"\xda", <apart>, b"\x01\x3f\x10", <refinement>, <seed>)
<refinement> ::= <corrections_only> | <new_coefficients> | <end_of_band_runs>
<corrections_only> ::= b"\x00"
<new_coefficients> ::= b"\x01"
<end_of_band_runs> ::= b"\x02"
<lossless_scan> ::= <any_bytes> := segment(b"\xda", <together>, <prediction>, <seed>)
<prediction> ::= rb"[\x01-\x07]" b"\x00" rb"[\x00-\x02]"

# A baseline picture with no choices of its own, for thumbnails and the further pictures of an MPF file.
<plain_picture> ::= <any_bytes> := encode(<soi>, <plain_coding>, b"", <eoi>)
<plain_coding> ::= <plain_components> <joined_tables> <plain_frame> <plain_huffman> <interleaved>
<plain_components> ::= <any_bytes> := segment(<grey_or_ycbcr>)
<grey_or_ycbcr> ::= rb"\x02(\x01\x01\x11\x00|\x03\x01\x21\x00\x02\x11\x01\x03\x11\x01)"
<plain_frame> ::= <any_bytes> := segment(b"\xc0", <eight_bits>, <plain_size>)
<plain_size> ::= rb"(\x00[\x01\x08\x09]){2}"
<plain_huffman> ::= <any_bytes> := segment(b"\xc4", <plain_tables>)
<plain_tables> ::= (b"\x00" <equal_codes> <dc_symbols> b"\x01" <equal_codes> <dc_symbols>
    b"\x10" <equal_codes> <ac_symbols> b"\x11" <equal_codes> <ac_symbols>)

# ---- Metadata

<metadata> ::= <exif>? <xmp>? <photoshop>? <fill_bytes>? <misc_segment>{0,2}
<misc_segment> ::= <any_bytes> := segment(<misc>)
<misc> ::= <comment> | <comment> | <flashpix> | <ducky> | <unknown_application> | <empty_application>
<comment> ::= b"\xfe" <comment_text>
<comment_text> ::= <nothing> | <text> | <binary> | <marker_lookalike> | <long_text>
<text> ::= rb"[ -~]{1,12}"
<binary> ::= rb"[\x00-\xff]{0,8}[\x00\x80-\xff]"
<marker_lookalike> ::= rb"\xff[\xd8\xd9\xda\xc0\x00][\x00-\xff]{0,4}"
<long_text> ::= rb"[a-z]x{252,256}"
<flashpix> ::= b"\xe2FPXR\x00" b"\x00\x01" b"\x00\x00"
<ducky> ::= b"\xecDucky" b"\x00\x01\x00\x04" rb"\x00\x00\x00[\x00-\x64]" b"\x00\x00"
<unknown_application> ::= rb"[\xe0-\xef]" rb"[a-z]{1,5}\x00" <payload>
<empty_application> ::= rb"[\xe0-\xef]"

<xmp> ::= <standard_xmp> <extended_xmp>?
<standard_xmp> ::= <any_bytes> := segment(<xmp_identifier>, <xmp_packet>)
<xmp_identifier> ::= b"\xe1http://ns.adobe.com/xap/1.0/\x00"
<xmp_packet> ::= b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' <rdf_start> <xmp_property> b'"/></rdf:RDF></x:xmpmeta>'
<rdf_start> ::= b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
<xmp_property> ::= <xmp_orientation> | <xmp_rating> | <gain_map>
<xmp_orientation> ::= b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="' rb"[1-8]"
<xmp_rating> ::= b'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="' rb"[0-5]"
<gain_map> ::= b'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0'
<extended_xmp> ::= <any_bytes> := xmp_extension(<xmp_packet>)

<photoshop> ::= <any_bytes> := segment(<photoshop_fields>)
<photoshop_fields> ::= b"\xedPhotoshop 3.0\x00" <resource_block>{0,3}
<resource_block> ::= <any_bytes> := resource_block(<resource>, <resource_name>)
<resource_name> ::= <nothing> | <text>
<resource> ::= <resolution_info> | <iptc> | <other_resource>
<resolution_info> ::= b"\x03\xed" rb"([\x00\x01][\x01-\xff][\x00-\xff]{2}\x00[\x01\x02]\x00[\x01-\x05]){2}"
<iptc> ::= b"\x04\x04" b"\x1c\x02\x00\x00\x02\x00\x04" rb"(\x1c\x02\x19\x00\x03[a-z]{3}){0,3}"
<other_resource> ::= rb"\x0f[\xa0-\xff]" <payload>

# ---- Exif. Fields are drafted big-endian; `directory` turns them into the byte order of the header.

<exif> ::= <any_bytes> := exif_segments(<exif_split>, <exif_identifier>, <camera>, <exif_thumbnail>)
# Exif itself allows one segment, but cameras continue in a second.
<exif_split> ::= <whole> | <whole> | <whole> | <continued>
<whole> ::= b"\x01"
<continued> ::= b"\x02"
<exif_identifier> ::= b"\xe1Exif\x00\x00"
<camera> ::= <any_camera> | <any_camera> | <any_camera> | <fujifilm> | <nintendo>
<any_camera> ::= <byte_order> <image_fields> <exif_directory>?
<byte_order> ::= <little_endian> | <big_endian>
<little_endian> ::= b"II*\x00"
<big_endian> ::= b"MM\x00*"
<image_fields> ::= <description>? <orientation>? <resolution>? <gps_directory>? <private_field>?

<byte> ::= b"\x01"
<ascii> ::= b"\x02"
<short> ::= b"\x03"
<long> ::= b"\x04"
<rational> ::= b"\x05"
<undefined> ::= b"\x07"
<signed_long> ::= b"\x09"
<signed_rational> ::= b"\x0a"
# Drafted types: a LONG that points to fields, an UNDEFINED that holds fields, a LONG that points to bytes.
<pointer> ::= b"\x84"
<embedded> ::= b"\x87"
<data_pointer> ::= b"\xc4"

<description> ::= <any_bytes> := field(270, <ascii>, <string>)
<string> ::= rb"[ -~]{0,9}\x00"
<orientation> ::= <any_bytes> := field(274, <short>, <one_to_eight>)
<one_to_eight> ::= rb"\x00[\x01-\x08]"
<resolution> ::= <x_resolution> <y_resolution> <resolution_unit>?
<x_resolution> ::= <any_bytes> := field(282, <rational>, <resolution_value>)
<y_resolution> ::= <any_bytes> := field(283, <rational>, <fraction>)
<resolution_value> ::= <fraction> | <fraction> | <unknown_fraction>
<fraction> ::= rb"\x00\x00[\x00-\xff][\x01-\xff]" rb"\x00\x00\x00[\x01\x01\x02\x0a\x64]"
<unknown_fraction> ::= rb"\x00{8}"
<resolution_unit> ::= <any_bytes> := field(296, <short>, <unit>)
<unit> ::= <inch> | <centimetre>
<inch> ::= b"\x00\x02"
<centimetre> ::= b"\x00\x03"
<private_field> ::= <any_bytes> := field(65000, <private_value>)
<private_value> ::= <bytes_value> | <shorts_value> | <signed_value> | <signed_fraction_value>
<bytes_value> ::= <byte> rb"[\x00-\xff]{1,6}"
<shorts_value> ::= <short> rb"([\x00-\xff]{2}){1,3}"
<signed_value> ::= <signed_long> rb"([\x00-\xff]{4}){1,2}"
<signed_fraction_value> ::= <signed_rational> rb"[\x00-\xff]{7}[\x01-\xff]"

<gps_directory> ::= <any_bytes> := field(34853, <pointer>, <gps_fields>)
<gps_fields> ::= <gps_version> <latitude_side> <latitude>
<gps_version> ::= <any_bytes> := field(0, <byte>, b"\x02\x03\x00\x00")
<latitude_side> ::= <any_bytes> := field(1, <ascii>, b"N\x00")
<latitude> ::= <any_bytes> := field(2, <rational>, <degrees>)
<degrees> ::= rb"(\x00\x00\x00[\x00-\x3b]\x00\x00\x00\x01){3}"

<exif_directory> ::= <any_bytes> := field(34665, <pointer>, <exif_fields>)
<exif_fields> ::= <exif_version> <exposure_time> <user_comment>? <maker_note>? <interoperability>?
<exif_version> ::= <any_bytes> := field(36864, <undefined>, b"0232")
<exposure_time> ::= <any_bytes> := field(33434, <rational>, <fraction>)
<user_comment> ::= <any_bytes> := field(37510, <undefined>, b"ASCII\x00\x00\x00", <text>)
<maker_note> ::= <any_bytes> := field(37500, <undefined>, <text>)
<interoperability> ::= <any_bytes> := field(40965, <pointer>, <interoperability_index>)
<interoperability_index> ::= <any_bytes> := field(1, <ascii>, b"R98\x00")

<fujifilm> ::= <byte_order> <image_fields> <fujifilm_make> <fujifilm_directory>
<fujifilm_make> ::= <any_bytes> := field(271, <ascii>, b"FUJIFILM\x00")
<fujifilm_directory> ::= <any_bytes> := field(34665, <pointer>, <exif_version>, <fujifilm_note>)
<fujifilm_note> ::= <any_bytes> := field(37500, <undefined>, <fujifilm_fields>)
<fujifilm_fields> ::= b"FUJIFILM\x0c\x00\x00\x00" b"\x02\x00" <note_version> <note_quality> rb"\x00{4}" b"NORMAL \x00"
<note_version> ::= b"\x00\x00" <undefined> b"\x00" b"\x04\x00\x00\x00" b"0130"
<note_quality> ::= b"\x00\x10" <ascii> b"\x00" b"\x08\x00\x00\x00" b"\x2a\x00\x00\x00"
<nintendo> ::= <big_endian> <image_fields> <nintendo_make> <nintendo_directory>
<nintendo_make> ::= <any_bytes> := field(271, <ascii>, b"Nintendo\x00")
<nintendo_directory> ::= <any_bytes> := field(34665, <pointer>, <exif_version>, <nintendo_note>)
<nintendo_note> ::= <any_bytes> := field(37500, <embedded>, <camera_info>)
<camera_info> ::= <any_bytes> := field(4353, <undefined>, <camera_info_record>)
<camera_info_record> ::= b"3DS1" rb"[\x00-\x3f]{60}"

<exif_thumbnail> ::= <nothing> | <nothing> | <jpeg_thumbnail>
<jpeg_thumbnail> ::= <any_bytes> := thumbnail_fields(<data_pointer>, <plain_picture>)

# ---- Multi-Picture Format (CIPA DC-007)

<multi_picture> ::= <any_bytes> := multi_picture(<mpf_identifier>, <mp_index>, <picture>, <further_pictures>)
<mpf_identifier> ::= b"\xe2MPF\x00"
<mp_index> ::= <mp_byte_order> <mp_version> <total_frames>?
<mp_byte_order> ::= <little_endian> | <big_endian>
<mp_version> ::= <any_bytes> := field(45056, <undefined>, b"0100")
<total_frames> ::= <any_bytes> := field(45060, <long>, b"\x00\x00\x00\x01")
<further_pictures> ::= <further_picture>{0,2}
<further_picture> ::= <any_bytes> := field(0, <undefined>, <mp_type>, <further_image>)
<further_image> ::= <any_bytes> := encode(<soi>, <plain_coding>, <further_metadata>, <eoi>)
<further_metadata> ::= <own_exif>?
<own_exif> ::= <any_bytes> := exif_segments(<whole>, <exif_identifier>, <own_fields>, b"")
<own_fields> ::= <little_endian> <orientation>
<mp_type> ::= <large_thumbnail> | <multi_frame> | <undefined_type>
<large_thumbnail> ::= rb"\x40\x01\x00[\x01\x02]"
<multi_frame> ::= rb"\x00\x02\x00[\x01-\x03]"
<undefined_type> ::= b"\x00\x00\x00\x00"


# A frame that claims more lines or columns than this gets too little data.
LONGEST_SIDE = 96
# The AC symbols of a block, in groups that each end with a coefficient.
BLOCKS = [[], [], [b"\x01"], [b"\x03", b"\x02", b"\x11"], [b"\x02", b"\xf0\x01"], [b"\x11"] * 4, [b"\x01"] * 63]
# The codes of annex K for the symbols in use, by table class and number.
TYPICAL_CODES = {
    0x00: ((0, "00"), (1, "010"), (2, "011"), (3, "100")),
    0x01: ((0, "00"), (1, "01"), (2, "10"), (3, "110")),
    0x10: ((0, "1010"), (1, "00"), (2, "01"), (3, "100"), (0x11, "1100"), (0xF0, "11111111001")),
    0x11: ((0, "00"), (1, "01"), (2, "100"), (3, "1010"), (0x11, "1011"), (0xF0, "1111111010")),
}
# Bytes in one value of each TIFF type.
TYPE_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}


def number(data):
    return int.from_bytes(data, "big")


def segment(*parts):
    data = b"".join(map(bytes, parts))
    return b"\xff" + data[:1] + struct.pack(">H", len(data) + 1) + data[1:]


def huffman_tables(data):
    tables = {}
    while len(data) > 17:
        codes = []
        code = 0
        for length in range(1, 17):
            for symbol in data[17 + len(codes):17 + len(codes) + data[length]]:
                codes.append((symbol, bin(code)[2:].zfill(length)))
                code += 1
            code *= 2
        tables[data[0]] = tuple(codes)
        data = data[17 + len(codes):]
    return tables


@functools.lru_cache(maxsize=64)
def differences(codes):
    """For any byte, the bits of a small DC difference."""
    code = dict(codes)
    return [code.get(size, "") + bits for size, bits in [(0, ""), (1, "0"), (1, "1"), (2, "01"), (2, "11"),
        (3, "000"), (3, "111"), (0, "")]] * 32


@functools.lru_cache(maxsize=64)
def bands(codes, length):
    """For any byte, the bits of a band of AC coefficients, how many are not zero, and how many of those lead it."""
    code = dict(codes)
    found = []
    for groups in BLOCKS:
        bits = ""
        used = 0
        count = 0
        leading = 0
        for group in groups:
            span = sum([symbol // 16 + 1 for symbol in group])
            if used + span <= length:
                bits += "".join([code.get(symbol, "") + "10"[count % 2] * (symbol % 16) for symbol in group])
                used += span
                count += 1
                leading += used == count
        found.append((bits + code.get(0, "") * (used < length), count, leading))
    return (found * 37)[:256]


def refined_bands(code, method, earlier, drawn, interval):
    """The bits of each block in a refinement scan. Each coefficient of an `earlier` band gets a correction bit."""
    bits = []
    is_in_run = False
    for at, byte, band in zip(range(len(drawn)), drawn, earlier):
        count, leading = band[1:]
        has_next = at + 1 < len(drawn) and (not interval or (at + 1) % interval > 0)
        if is_in_run:
            bits.append("1" * count)
            is_in_run = False
        elif method == 2 and has_next:
            bits.append(code.get(0x10, "") + "0" + "1" * count)
            is_in_run = True
        elif method == 1 and count < 62:
            # It takes the place of the first zero, and its sign comes before the corrections up to there.
            new = code.get(1, "") + "01"[byte % 2] + "1" * leading
            bits.append(new + code.get(0, "") + "1" * (count - leading))
        else:
            bits.append(code.get(0, "") + "1" * count)
    return bits


def stuffed(bits):
    bits += "1" * (-len(bits) % 8)
    return int("0" + bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\x00")


def units(frame, members, side):
    """How many minimum coded units a scan has, and the component of each block in one."""
    height, width = min(number(frame[1:3]), LONGEST_SIDE), min(number(frame[3:5]), LONGEST_SIDE)
    across = [min(max(factors // 16, 1), 4) for factors in frame[7::3]]
    down = [min(max(factors % 16, 1), 4) for factors in frame[7::3]]
    blocks = [member for member in members for block in range(across[member] * down[member])]
    if len(members) == 1:
        width, height, blocks = width * across[members[0]], height * down[members[0]], members
    return -(-width // (side * max(across))) * -(-height // (side * max(down))), blocks


def coded_data(process, frame, members, draft, tables, interval, history):
    """Huffman-coded noise. `history` keeps what a refinement scan must know of the scan before it."""
    first, last, approximation = draft[1:4]
    lossless = process == 0xC3
    count, blocks = units(frame, members, 1 if lossless else 8)
    noise = hashlib.shake_128(draft + bytes(members)).digest(count * len(blocks))
    coded = [""] * len(noise)
    for at, member in enumerate(blocks):
        dc, ac = tables[min(member, 1)], tables[16 + min(member, 1)]
        drawn = noise[at::len(blocks)]
        bits = [""] * count
        if approximation > 15 and first:
            earlier = (history.get(member, []) + [("", 0, 0)] * count)[:count]
            bits = refined_bands(dict(ac), number(draft[4:5]), earlier, drawn, interval)
        elif approximation > 15:
            bits = ["01"[byte % 2] for byte in drawn]
        else:
            if lossless or not first:
                bits = list(map(differences(dc).__getitem__, drawn))
            if last:
                chosen = list(map(bands(ac, last + 1 - max(first, 1)).__getitem__, drawn))
                history[member] = chosen
                bits = [before + band[0] for before, band in zip(bits, chosen)]
            if first and last and count > 1 and interval != 1 and [band[1] for band in chosen[:2]] == [0, 0]:
                bits[:2] = [dict(ac).get(0x10, "") + "0", ""]
        coded[at::len(blocks)] = bits
    step = max((interval or count) * len(blocks), 1)
    data = b""
    for at in range(0, len(coded), step):
        data += bytes([255, 0xD0 + (at // step - 1) % 8]) * (at > 0) + stuffed("".join(coded[at:at + step]))
    return data


def scans(process, frame, draft, tables, interval, history):
    everyone = list(range(min(len(frame[7::3]), 4)))
    data = b""
    for members in [[everyone], [[member] for member in everyone], [everyone[:1], everyone[1:]]][draft[0] % 3]:
        if members:
            mask = 0x10 if process == 0xC3 else 0x11
            selectors = [bytes([frame[6 + 3 * member], min(member, 1) * mask]) for member in members]
            data += segment(bytes([0xDA, len(members)]), b"".join(selectors), draft[1:4])
            if process < 0xC8:
                data += coded_data(process, frame, members, draft, tables, interval, history)
    return data


def encode(soi, coding, metadata, end):
    draft = bytes(coding)
    data = bytes(soi)
    tables = dict(TYPICAL_CODES)
    history = {}
    components, frame, process, interval, at = b"", b"", 0, 0, 0
    while at + 4 <= len(draft):
        marker = draft[at + 1]
        length = 1 if marker == 255 or draft[at] != 255 else 2 + number(draft[at + 2:at + 4])
        whole = draft[at:at + length]
        at += length
        if marker == 0x02:
            components, whole = whole[4:], bytes(metadata)
        elif marker in (0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA):
            process, frame = marker, whole[4:] + components
            whole = segment(bytes([marker]), frame)
        elif marker == 0xC4:
            tables.update(huffman_tables(whole[4:]))
        elif marker == 0xDD:
            interval = number(whole[4:6])
        elif marker == 0xDA and len(whole) >= 8:
            whole = scans(process, frame, whole[4:], tables, interval, history)
        data += whole
    return data + draft[at:] + bytes(end)


def profile(space, order, notice):
    order = bytes(order)
    text = b"text" + bytes(4) + bytes(notice) + bytes(4 - len(bytes(notice)) % 4)
    data = struct.pack(">3I", 144 + len(text), 0, 0x02100000) + b"scnr" + space + b"XYZ " + bytes(12) + b"acsp"
    data += bytes(28) + struct.pack(">3I48xI4s2I", 63190, 65536, 54061, 1, b"cprt", 144, len(text)) + text
    step = -(-len(data) // max(len(order), 1))
    return b"".join([segment(b"\xe2ICC_PROFILE\x00", [n, len(order)], data[(n - 1) * step:n * step]) for n in order])


def xmp_extension(packet):
    data = bytes(packet)
    digest = hashlib.md5(data, usedforsecurity=False).hexdigest().upper().encode()
    return segment(b"\xe1http://ns.adobe.com/xmp/extension/\x00", digest, struct.pack(">2I", len(data), 0), data)


def resource_block(resource, name):
    resource, name = bytes(resource), bytes(name)
    header = b"8BIM" + resource[:2] + bytes([len(name)]) + name + bytes(1 - len(name) % 2)
    return header + struct.pack(">I", len(resource[2:])) + resource[2:] + bytes(len(resource) % 2)


def field(tag, *parts):
    """A drafted field: tag, length, type and values."""
    data = b"".join(map(bytes, parts))
    return struct.pack(">2H", tag, len(data)) + data


def drafted(draft):
    found = []
    while len(draft) > 4:
        end = 4 + number(draft[2:4])
        found.append((number(draft[:2]), draft[4], draft[5:end]))
        draft = draft[end:]
    return found


def directory(draft, order, at, more=False):
    """A TIFF directory for the offset `at`, then its long values. With `more`, the next one follows them."""
    fields = sorted(drafted(draft))
    table = struct.pack(order + "H", len(fields))
    start = at + 6 + 12 * len(fields)
    values = b""
    for tag, kind, data in fields:
        here = start + len(values)
        size = TYPE_SIZES.get(kind, 1)
        if kind in (0x84, 0x87):
            data = directory(data, order, here)
        elif order == "<" and size > 1:
            word = 8 if kind == 12 else min(size, 4)
            data = b"".join([data[first:first + word][::-1] for first in range(0, len(data), word)])
        points = kind in (0x84, 0xC4)
        table += struct.pack(order + "2HI", tag, kind % 64, 1 if points else len(data) // size)
        if points or len(data) > 4:
            table += struct.pack(order + "I", here)
            values += data + bytes(len(data) % 2)
        else:
            table += data.ljust(4, b"\x00")
    return table + struct.pack(order + "I", start + len(values) if more else 0) + values


def tiff(draft, second):
    order = "<" if draft[:2] == b"II" else ">"
    data = draft[:4] + struct.pack(order + "I", 8) + directory(draft[4:], order, 8, bool(second))
    return data + directory(second, order, len(data)) if second else data


def thumbnail_fields(kind, picture):
    length = struct.pack(">I", len(bytes(picture)))
    return field(259, b"\x03\x00\x06") + field(513, kind, picture) + field(514, b"\x04", length)


def exif_segments(split, identifier, fields, thumbnail):
    data = tiff(bytes(fields), bytes(thumbnail))
    pieces = [data]
    if bytes(split) == b"\x02":
        # Readers look for a thumbnail at its offset in the file, so only padding may come after that.
        cut = len(data) if bytes(thumbnail) else len(data) // 2
        pieces = [data[:cut], data[cut:] + bytes(2)]
    return b"".join([segment(identifier, piece) for piece in pieces])


def multi_picture(identifier, index, picture, further):
    identifier, index, first = bytes(identifier), bytes(index), bytes(picture)
    order = "<" if index[:2] == b"II" else ">"
    others = [entry[2] for entry in drafted(bytes(further))]
    at = 2
    while first[at:at + 2] in (b"\xff\xe0", b"\xff\xe1"):
        at += 2 + number(first[at + 2:at + 4])
    index += field(45057, b"\x04", struct.pack(">I", len(others) + 1))
    end = len(first) + len(segment(identifier, tiff(index + field(45058, b"\x07", bytes(16 + 16 * len(others))), b"")))
    entries = struct.pack(order + "3I2H", 0x20030000, end, 0, 0, 0)
    for other in others:
        entries += struct.pack(order + "3I2H", number(other[:4]), len(other[4:]), end - at - 3 - len(identifier), 0, 0)
        end += len(other[4:])
    header = segment(identifier, tiff(index + field(45058, b"\x07", entries), b""))
    return first[:at] + header + first[at:] + b"".join([other[4:] for other in others])
