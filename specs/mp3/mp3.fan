# MPEG audio (ISO/IEC 11172-3, 13818-3 and "MPEG 2.5") with Xing, LAME and VBRI headers, and tags after
# ID3v1, ID3v1.1, ID3v2.2, ID3v2.3, ID3v2.4, the ID3v2 chapter addendum and Apple's frames.
#
# Left out: sound (every audio frame is silent) and CRCs in layers I and II. Encrypted frames are not really encrypted,
# as ID3 names no cipher. Frames are drawn independently, so a tag may repeat one that should be unique.
# A branch that is written twice is drawn twice as often.

import struct
import zlib

<start> ::= <leading_tag> <gap> <audio> <trailer>
<any_bytes> ::= rb"[\x00-\xff]*"

<leading_tag> ::= <no_id3v2> | <id3v2_2> | <id3v2_2> | <id3v2_3> | <id3v2_3> | <id3v2_3> | <id3v2_4> | <id3v2_4> | <id3v2_4> | <two_tags>
<no_id3v2> ::= b""
<two_tags> ::= <id3v2_3> <update_tag>
<update_tag> ::= <any_bytes> := tag_24(b"\x00\x00", b"\x40\x00", <v24_frame>, b"")
<gap> ::= <no_gap> | <no_gap> | <no_gap> | <no_gap> | <zero_gap> | <false_sync>
<no_gap> ::= b""
<zero_gap> ::= rb"\x00{1,70}"
<false_sync> ::= rb"[a-z]{0,6}\xff[\xe8\xf9\xff]\xfc\x00[a-z]{0,6}"

# Audio

<audio> ::= <layer_3> | <layer_3> | <layer_3> | <layer_3> | <layer_3> | <layer_3> | <layer_2> | <other_audio>
<other_audio> ::= <layer_1> | <layer_1> | <layer_1> | <layer_1> | <short_stream> | <short_stream> | <rare_audio>
<rare_audio> ::= <cut_short> | <cut_short> | <cut_short> | <seldom_supported>
# The version, then the layer and protection, sampling rate, padding, mode, and each frame's bit rate.
<layer_3> ::= <any_bytes> := audio(<layer_3_stream>, <first_frame>)
<layer_3_stream> ::= <layer_3_version> <protection> <sampling_rate> <padding_slot> <mode> <bit_rates>
<layer_3_version> ::= <mpeg_1> | <mpeg_1> | <mpeg_2> | <mpeg_2_5>
<mpeg_1> ::= b"\x18"
<mpeg_2> ::= b"\x10"
<mpeg_2_5> ::= b"\x00"
<protection> ::= <no_crc> | <no_crc> | <crc>
<no_crc> ::= b"\x03"
<crc> ::= b"\x02"
<sampling_rate> ::= rb"[\x00-\x02]"
<padding_slot> ::= <never> | <every_other_frame>
<never> ::= b"\x00"
<every_other_frame> ::= b"\x01"
<mode> ::= <any_bytes> := bytes([sum(bytes(<mode_bits>))])
# With the copyright, original and emphasis bits.
<mode_bits> ::= <channel_mode> rb"[\x00\x01\x04\x07\x08\x0c]"
<channel_mode> ::= <stereo> | <joint_stereo> | <dual_channel> | <mono>
<stereo> ::= b"\x00"
<joint_stereo> ::= b"\x40" rb"[\x00\x10\x20\x30]"
<dual_channel> ::= b"\x80"
<mono> ::= b"\xc0"
<bit_rates> ::= <constant_rate> | <variable_rate>
<constant_rate> ::= <any_bytes> := bytes(<bit_rate>) * 5
<bit_rate> ::= rb"[\x01-\x0e]"
<variable_rate> ::= rb"[\x01-\x04][\x05-\x0e][\x01-\x06]{2,4}"

<layer_2> ::= <any_bytes> := audio(<layer_2_stream>, b"")
<layer_2_stream> ::= <iso_version> b"\x05" <sampling_rate> <padding_slot> <mode> rb"(\x04{5}|\x08{4}|[\x04\x06-\x0a]{4})"
<iso_version> ::= <mpeg_1> | <mpeg_2>
<layer_1> ::= <any_bytes> := audio(<layer_1_stream>, b"")
<layer_1_stream> ::= <iso_version> b"\x07" rb"[\x01\x02]\x00" <mode> rb"(\x02{16}|\x04{16}|\x07{6})"
<short_stream> ::= <any_bytes> := audio(<short_frames>, b"")
<short_frames> ::= b"\x18\x03\x00\x00" <mode> rb"[\x01-\x09]{2,3}"
<cut_short> ::= <any_bytes> := audio(<layer_3_stream>, b"")[:-9]
# Legal, but refused by some readers. Together they make under 1% of all inputs.
<seldom_supported> ::= <free_format> | <single_frame> | <layer_1_at_44100>
<free_format> ::= <any_bytes> := (b"\xff\xfb\x00" + bytes(<mode>) + bytes(296)) * 5
<single_frame> ::= <any_bytes> := audio(b"\x18\x03\x00\x00\x00" + bytes(<bit_rate>), b"")
<layer_1_at_44100> ::= <any_bytes> := audio(b"\x18\x07\x00\x00" + bytes(<mode>) + b"\x04" * 8, b"")

# The frame that describes the stream. Letters name Xing's fields: frames, bytes, table of contents, quality.

<first_frame> ::= <no_header> | <xing> | <lame> | <lame> | <lame> | <vbri>
<no_header> ::= b""
<xing> ::= <xing_id> <frame_count>? <byte_count>? <seek_table>? <quality>? b":" <encoder>
<xing_id> ::= <xing_marker> | <info_marker>
<xing_marker> ::= b"Xing"
<info_marker> ::= b"Info"
<frame_count> ::= b"F"
<byte_count> ::= b"B"
<seek_table> ::= b"T"
<quality> ::= b"Q" rb"[\x00-\x39]"
<encoder> ::= <unnamed_encoder> | <lame_before_3_90> | <other_encoder>
<unnamed_encoder> ::= b""
<lame_before_3_90> ::= rb"LAME3\.(8[0-9]( \x28beta\x29)?|90 \x28alpha\x29)"
<other_encoder> ::= rb"(Lavf58\.76|GOGO)"

<lame> ::= <lame_cbr> | <lame_abr> | <lame_vbr> | <lame_vbr> | <alt_preset> | <unknown_method>
<lame_cbr> ::= b"InfoFBTQ\x39:" <lame_version> rb"[\x01\x08]" <lame_fields> rb"\x00(\x00|\x00|\x80)" <lame_end>
<lame_abr> ::= b"XingFBTQ\x39:" <lame_version> rb"[\x02\x09]" <lame_fields> rb"\x00(\x00|\x00|\xa0)" <lame_end>
<lame_vbr> ::= b"XingFBTQ" rb"[\x00\x28\x32\x4e\x64]" b":" <lame_version> rb"[\x03-\x06]" <lame_fields> <preset> <lame_end>
<unknown_method> ::= b"XingFBTQ\x00:" <lame_version> b"\x00" <lame_fields> b"\x00\x00" <lame_end>
<alt_preset> ::= <insane> | <early_preset>
<insane> ::= b"InfoFBTQ\x3a:" <lame_version> b"\x01" <lame_fields> b"\x03\xeb" <lame_end>
# Before 3.93, a preset shows only in the quality, method, low-pass filter and ATH type.
<early_preset> ::= b"XingFBTQ" rb"(\x58:LAME3\.90\.\x04\xc3\x00{8}\x03|\x4e:LAME3\.91 \x03\xbe\x00{8}\x04|\x4e:LAME3\.92 \x03\xc3\x00{8}\x02)" <lame_stream> b"\x00\x00" <lame_end>
<preset> ::= <no_preset> | <named_preset>
<no_preset> ::= b"\x00\x00"
<named_preset> ::= rb"\x03[\xe8-\xea\xec-\xef]"
<lame_version> ::= <lame_3_90_to_92> | <lame_3_93_to_97> | <lame_3_98> | <lame_3_99_on>
<lame_3_90_to_92> ::= rb"LAME3\.9[0-2][ .a]"
<lame_3_93_to_97> ::= rb"LAME3\.9[3-7][ abr]"
<lame_3_98> ::= rb"LAME3\.98[ br]"
<lame_3_99_on> ::= rb"(LAME3\.99[r ]|L3\.99r1\x00\x00|LAME3\.100)"
# Low-pass filter, ReplayGain, flags and ATH type; bit rate, delay and padding, source, gain.
<lame_fields> ::= rb"[\x00\xa0\xbe\xc3\xcd]" <replay_gain> rb"[\x00-\x05\x14\x15\xf4]" <lame_stream>
<lame_stream> ::= rb"[\x08\x20\x80\xff](\x24[\x00-\x07][\x00-\xff]|\x00\x00\x00|\xff\xff\xff)[\x00-\xff]{2}"
<replay_gain> ::= <no_gain> | <track_gain> | <track_and_album_gain>
<no_gain> ::= rb"\x00{8}"
<track_gain> ::= rb"\x00[\x01-\xff][\x00-\xff]{2}[\x2c\x2e][\x00-\xff]\x00\x00"
<track_and_album_gain> ::= rb"\x00[\x01-\xff][\x00-\xff]{2}[\x2c\x2e][\x00-\xff][\x4c\x4e][\x00-\xff]"
# Room for the music's length and the two CRCs.
<lame_end> ::= b"computed"
# Delay, quality, and the size of an entry of the table.
<vbri> ::= b"VBRI" rb"[\x00-\x0f][\x00-\xff]\x00[\x00-\x64]" <vbri_entry_size>
<vbri_entry_size> ::= <two_bytes> | <four_bytes> | <odd_size>
<two_bytes> ::= b"\x02"
<four_bytes> ::= b"\x04"
<odd_size> ::= rb"[\x01\x03]"

# Tags at the end

<trailer> ::= <no_trailer> | <no_trailer> | <no_trailer> | <id3v1> | <id3v1> | <other_trailer>
<no_trailer> ::= b""
<other_trailer> ::= <ape_tag> | <ape_and_id3v1> | <lyrics3> | <appended_id3v2>
<ape_and_id3v1> ::= <ape_tag> <id3v1>
<ape_tag> ::= <any_bytes> := ape(<ape_value>)
<ape_value> ::= rb"([a-z]{1,8}|[a-z]{53})"
<lyrics3> ::= b"LYRICSBEGININD0000200000021LYRICS200" <id3v1>
<appended_id3v2> ::= <any_bytes> := tag_24(b"\x00\x10", b"", <v24_frame>, b"")
<id3v1> ::= b"TAG" <v1_text> <v1_text> <v1_text> rb"([12][0-9]{3}|\x00{4}|    )" <v1_comment> rb"[\x00-\x4f\x93\xc8\xff]"
<v1_comment> ::= <id3v1_0> | <id3v1_1>
<id3v1_0> ::= <v1_text>
<id3v1_1> ::= rb"([a-z]{28}|[a-z]{4}\x00{24})\x00[\x01-\xff]"
<v1_text> ::= <zero_padded> | <space_padded> | <full_field> | <empty_field>
<zero_padded> ::= rb"[a-z\xe9]{5}\x00{25}"
<space_padded> ::= rb"[a-z]{5} {25}"
<full_field> ::= rb"[a-z]{30}"
<empty_field> ::= rb"\x00{30}"

# ID3v2 tags. A header is the revision and the flags.

<id3v2_2> ::= <any_bytes> := tag_22(<v22_header>, <v22_frames>, <padding>)
<id3v2_3> ::= <any_bytes> := tag_23(<header>, <v23_extension>, <v23_frames>, <padding>)
<id3v2_4> ::= <without_footer> | <without_footer> | <without_footer> | <with_footer>
<without_footer> ::= <any_bytes> := tag_24(<header>, <v24_extension>, <v24_frames>, <padding>)
<with_footer> ::= <any_bytes> := tag_24(bytes(<header>) + b"\x10", <v24_extension>, <v24_frames>, b"")
<v22_header> ::= b"\x00" <unsynchronisation>
<header> ::= b"\x00" <unsynchronisation> <stage>
<unsynchronisation> ::= <synchronised> | <synchronised> | <synchronised> | <unsynchronised>
<synchronised> ::= b"\x00"
<unsynchronised> ::= b"\x80"
<stage> ::= <final> | <final> | <final> | <experimental>
<final> ::= b""
<experimental> ::= b"\x20"
<padding> ::= <no_padding> | <short_padding> | <long_padding>
<no_padding> ::= b""
<short_padding> ::= rb"\x00{1,9}"
<long_padding> ::= rb"(\x00{10,30}|\x00{200})"
<v23_extension> ::= <no_extended_header> | <no_extended_header> | <no_extended_header> | <extended_header> | <extended_header_with_crc>
<no_extended_header> ::= b""
<extended_header> ::= b"\x00"
<extended_header_with_crc> ::= b"\x80"
<v24_extension> ::= <no_extended_header> | <no_extended_header> | <extended_header_24>
# The flags, and the data of the last one.
<extended_header_24> ::= <no_flags> | <tag_is_update> | <crc_present> | <restrictions>
<no_flags> ::= b"\x00"
<tag_is_update> ::= b"\x40\x00"
<crc_present> ::= b"\x20"
<restrictions> ::= rb"[\x10\x30]\x01[\x00\x40\x80]"

<v22_frames> ::= <v22_frame>{1,4}
<v23_frames> ::= <v23_frame>{1,4}
<v24_frames> ::= <v24_frame>{1,4}
<v22_frame> ::= <any_bytes> := frames(2, b"", <v22_content>)
<v23_frame> ::= <any_bytes> := frames(3, <v23_flags>, <v23_content>)
<v24_frame> ::= <any_bytes> := frames(4, <v24_flags>, <v24_content>)

# Status and format flags, and the bytes that they add to the frame's header.
<v23_flags> ::= <unflagged> | <unflagged> | <unflagged> | <unflagged> | <v23_flagged>
<unflagged> ::= b"\x00\x00"
<v23_flagged> ::= <v23_status> | <v23_compressed> | <v23_compressed> | <v23_encrypted> | <v23_grouped>
<v23_status> ::= rb"[\x20\x40\x80\xe0]\x00"
<v23_compressed> ::= b"\x00\x80"
<v23_encrypted> ::= rb"\x00[\x40\xc0][\x80-\xf0]"
<v23_grouped> ::= rb"\x00\x20[\x80-\xf0]"
<v24_flags> ::= <unflagged> | <unflagged> | <unflagged> | <v24_flagged>
<v24_flagged> ::= <v24_status> | <v24_compressed> | <v24_compressed> | <v24_encrypted> | <v24_grouped> | <frame_unsynchronised> | <data_length_indicator>
<v24_status> ::= rb"[\x10\x20\x40\x70]\x00"
<v24_compressed> ::= rb"\x00[\x09\x0b]"
<v24_encrypted> ::= rb"\x00[\x04\x05][\x80-\xf0]"
<v24_grouped> ::= rb"\x00\x40[\x80-\xf0]"
<frame_unsynchronised> ::= rb"\x00[\x02\x03]"
<data_length_indicator> ::= b"\x00\x01"

# A frame's content is its encoding (`-` for none), its ID3v2.3 identifier and its body.
# Strings between <open> and <close> are in that encoding, and <next> starts another frame.

<v22_content> ::= <older_text> | <older_text> | <older_text> | <binary_frame> | <binary_frame> | <retired_frame> | <v22_only>
<v23_content> ::= <older_text> | <older_text> | <v23_text> | <binary_frame> | <binary_since_v23> | <retired_frame> | <v23_chapter>
<v24_content> ::= <v24_text> | <v24_text> | <v24_text> | <v24_text> | <binary_frame> | <binary_since_v23> | <binary_since_v24> | <v24_chapter>
<older_text> ::= <encoding> <text_frame>
<v23_text> ::= <encoding> <text_since_v23>
<v24_text> ::= <v24_encoding> <v24_text_frame>
<v24_text_frame> ::= <text_frame> | <text_frame> | <text_since_v23> | <text_since_v24>
<encoding> ::= <latin_1> | <latin_1> | <utf16_little_endian> | <utf16_big_endian>
<v24_encoding> ::= <as_in_v23> | <utf16_without_bom> | <utf8>
<as_in_v23> ::= <encoding>
<latin_1> ::= b"\x00"
<utf16_little_endian> ::= b"\x01"
<utf16_without_bom> ::= b"\x02"
<utf8> ::= b"\x03"
<utf16_big_endian> ::= b"\x04"

<open> ::= b"\xf5tx\xf5"
<close> ::= b"\xf5tx\xf5"
<next> ::= b"\xf5next\xf5"
# In the Unicode encodings, the bytes A4 to A7 stand for characters beyond Latin-1.
<string> ::= <empty_string> | <ascii> | <ascii> | <ascii> | <non_ascii> | <non_ascii> | <long_string>
<empty_string> ::= b""
<ascii> ::= rb"[A-Za-z][a-z /]{0,8}"
<non_ascii> ::= rb"[a-z]{0,3}[\xa4-\xa7\xe9\xff]{1,3}"
<long_string> ::= rb"[a-z]{3}( la){45}"
<description> ::= <open> <string> b"\x00" <close>
<last_string> ::= <open> <string> <end>
<end> ::= <terminator>? <close>
<terminator> ::= b"\x00"
<language> ::= rb"(eng|deu|XXX)"
<url> ::= rb"https://[a-z]{1,4}\.example/[a-z]{0,4}"
<owner> ::= rb"([a-z]{1,4}@example\.org|[a-z])\x00"
<data> ::= rb"([\x00-\xff]{1,12}|\xff[\x00\xe0\xff][\x00-\xff]{0,3}\xff|[\x00-\xff]{4}\x00{130})"
<time> ::= rb"\x00[\x00-\xff]{3}"
<time_format> ::= rb"[\x01\x02]"
<counter> ::= rb"([\x00-\xff]{4}|\x01[\x00-\xff]{4})"

<text_frame> ::= <text_information> | <text_information> | <number> | <position> | <genre> | <genre> | <user_text> | <user_url> | <comment> | <lyrics> | <synchronised_lyrics> | <picture> | <encapsulated_object> | <apple_text>
<text_information> ::= rb"(TIT2|TIT2|TIT2|TPE1|TPE1|TALB|TIT[13]|TPE[234]|TCOM|TEXT|TCOP|TPUB|TENC|TSSE|TOAL|TOPE|TOLY|TOFN|TMED|TFLT)" <last_string>
<apple_text> ::= rb"(GRP1|MVNM|TSO[2C])" <last_string>
<number> ::= rb"(TBPM|TLEN|TDLY|TCMP)" <open> rb"[0-9]{1,4}" <end>
<position> ::= rb"(TRCK|TPOS|MVIN)" <open> rb"[0-9]{1,2}(/[0-9]{1,2})?" <end>
<genre> ::= b"TCON" <open> <genre_form> <end>
<genre_form> ::= <genre_name> | <bare_reference> | <bracketed_references> | <escaped_bracket>
<genre_name> ::= rb"(Rock|[A-Z][a-z]{2,6})"
<bare_reference> ::= rb"([0-9]{1,2}|2[0-9]{2}|RX|CR)"
<bracketed_references> ::= rb"(\x28([0-9]{1,2}|17|250|RX|CR)\x29){1,2}(Rock|Slow)?"
<escaped_bracket> ::= rb"(\x284\x29)?\x28\x28[a-z]{1,5}\x29"
<user_text> ::= b"TXXX" <description> <last_string>
<user_url> ::= b"WXXX" <description> <url>
<comment> ::= b"COMM" <language> <description> <last_string>
<lyrics> ::= b"USLT" <language> <description> <last_string>
<synchronised_lyrics> ::= b"SYLT" <language> <time_format> rb"[\x00-\x05]" <description> <syllable>{1,2}
<syllable> ::= <description> <time>
<picture> ::= b"APIC" rb"(image/png|image/jpeg|-->)\x00[\x00-\x14]" <description> <data>
<encapsulated_object> ::= b"GEOB" rb"(text/plain)?\x00" <description> <description> <data>

<binary_frame> ::= b"-" <binary_kind>
<binary_kind> ::= <url_link> | <unique_identifier> | <cd_identifier> | <event_timing> | <location_table> | <tempo_codes> | <reverb> | <play_counter> | <popularimeter> | <buffer_size> | <audio_encryption> | <linked_information> | <unknown_frame>
<url_link> ::= rb"(WOA[FRS]|WCO[MP]|WPUB)" <url> rb"\x00?"
<unique_identifier> ::= b"UFID" <owner> rb"[\x00-\xff]{0,64}"
<cd_identifier> ::= b"MCDI" <data>
<event_timing> ::= b"ETCO" <time_format> rb"([\x00-\x0d\xe0\xfd]\x00[\x00-\xff]{3}){1,3}"
<location_table> ::= b"MLLT" rb"\x00[\x01-\xff](\x00[\x00-\xff]{2}){2}(\x04\x04|\x08\x08)([\x00-\xff]{2}){0,3}"
<tempo_codes> ::= b"SYTC" <time_format> rb"\xff?[\x00-\xfe]" <time>
<reverb> ::= b"RVRB" rb"[\x00-\xff]{12}"
<play_counter> ::= b"PCNT" <counter>
<popularimeter> ::= b"POPM" <owner> rb"[\x00-\xff]" <counter>?
<buffer_size> ::= b"RBUF" rb"[\x00-\xff]{3}(\x00|\x01\x00[\x00-\xff]{3})"
<audio_encryption> ::= b"AENC" <owner> rb"[\x00-\xff]{4,9}"
<linked_information> ::= b"LINK" rb"(TIT2|COMM|EQUA)" <url> rb"\x00(eng)?"
<unknown_frame> ::= rb"[XYZ][A-Z0-9]{3}" <data>

# In ID3v2.2 and ID3v2.3 only.
<retired_frame> ::= <recording_date> | <recording_date> | <original_year> | <involved_people> | <relative_volume> | <equalisation>
<recording_date> ::= <encoding> b"TYER" <open> rb"[12][0-9]{3}" <end> <day_and_time>
<day_and_time> ::= <year_only> | <with_day> | <with_time>
<year_only> ::= b""
<with_day> ::= <next> b"TDAT" <open> rb"[012][1-8]0[1-9]" <end>
<with_time> ::= <with_day> <next> b"TIME" <open> rb"[01][0-9][0-5][0-9]" <end>
<original_year> ::= <encoding> b"TORY" <open> rb"[12][0-9]{3}" <end>
<involved_people> ::= <encoding> b"IPLS" <people>
<people> ::= <open> rb"([a-z]{1,5}\x00[a-z\xe9]{0,5}\x00){1,2}" <close>
<relative_volume> ::= b"-RVAD" rb"[\x00-\x03](\x10([\x00-\xff]{4}){1,2}|\x08[\x00-\xff]{4})"
<equalisation> ::= b"-EQUA" rb"\x10([\x00-\xff]{4}){1,2}"
<v22_only> ::= b"-CRM " <owner> <owner> <data>

<text_since_v23> ::= <terms_of_use> | <ownership> | <commercial> | <later_text>
<terms_of_use> ::= b"USER" <language> <last_string>
<ownership> ::= b"OWNE" <price_and_date> <last_string>
<commercial> ::= b"COMR" <price_and_date> <url> rb"\x00[\x00-\x08]" <description> <description> <seller_logo>?
<price_and_date> ::= rb"(EUR|USD)[0-9]\.[0-9]{2}\x0020[0-9]{2}0[1-9]1[0-9]"
<seller_logo> ::= b"image/png\x00" <data>
<later_text> ::= rb"(TOWN|TRS[NO]|TDES|TKWD|TCAT|TGID)" <last_string>
<binary_since_v23> ::= b"-" <v23_binary_kind>
<v23_binary_kind> ::= <private> | <position_synchronisation> | <encryption_method> | <group_registration> | <podcast>
<private> ::= b"PRIV" <owner> <data>
<position_synchronisation> ::= b"POSS" <time_format> <time>
<encryption_method> ::= b"ENCR" <owner> rb"[\x80-\xf0][\x00-\xff]{0,4}"
<group_registration> ::= b"GRID" <owner> rb"[\x80-\xf0][\x00-\xff]{0,4}"
<podcast> ::= b"PCST\x00\x00\x00" rb"[\x00\x01]" <next> b"WFED" <url>

<text_since_v24> ::= <timestamp> | <timestamp> | <several_values> | <credits> | <sort_order_or_mood>
<timestamp> ::= rb"(TDRC|TDRC|TDOR|TDRL|TDEN|TDTG)" <open> rb"[12][0-9]{3}(|-0[1-9]|-1[0-2]-[012][1-8](|T1[0-9]|T[01][0-9]:[0-5][0-9](:[0-5][0-9])?))" <end>
<several_values> ::= rb"(TPE1|TCOM|TCON)" <open> <string> b"\x00" <string> <end>
<credits> ::= rb"(TIPL|TMCL)" <people>
<sort_order_or_mood> ::= rb"(TSO[APT]|TMOO|TSST)" <last_string>
<binary_since_v24> ::= b"-" <v24_binary_kind>
<v24_binary_kind> ::= <relative_volume_2> | <equalisation_2> | <signature> | <seek> | <seek_point_index>
<relative_volume_2> ::= b"RVA2" rb"(track|album|)\x00([\x00-\x08][\x00-\xff]{2}(\x00|[\x01-\x08]\x01|\x10[\x00-\xff]{2}|\x20[\x00-\xff]{4})){1,2}"
<equalisation_2> ::= b"EQU2" rb"[\x00\x01][a-z]{0,4}\x00([\x00-\xff]{4}){1,3}"
<signature> ::= b"SIGN" rb"[\x80-\xf0]" <data>
<seek> ::= b"SEEK" <time>
<seek_point_index> ::= b"ASPI" <time> <time> rb"\x00\x02(\x08[\x00-\xff]{2}|\x10[\x00-\xff]{4})"

<v23_chapter> ::= b"-" <chapter_kind> <v23_frame>?
<v24_chapter> ::= b"-" <chapter_kind> <v24_frame>?
<chapter_kind> ::= <chapter> | <table_of_contents>
<chapter> ::= b"CHAP" rb"ch[0-9]\x00" <time> <time> rb"(\xff{8}|(\x00\x00[\x00-\xff]{2}){2})"
<table_of_contents> ::= b"CTOC" rb"toc[0-9]?\x00[\x00-\x03](\x01ch0\x00|\x02ch0\x00ch1\x00)"

# ID3v2

TEXT = b"\xf5tx\xf5"
NEXT = b"\xf5next\xf5"
# The encoding's number, codec and byte order mark.
ENCODINGS = [(0, "latin-1", b""), (1, "utf-16-le", b"\xff\xfe"), (2, "utf-16-be", b""), (3, "utf-8", b""), (1, "utf-16-be", b"\xfe\xff")]
BEYOND_LATIN_1 = {0xA4: 0x100, 0xA5: 0x4E2D, 0xA6: 0x20AC, 0xA7: 0xFF21}
# Each identifier of ID3v2.3, followed by that of ID3v2.2. The others lose their last letter.
PAIRS = b"TIT1TT1 TIT2TT2 TIT3TT3 TPE1TP1 TPE2TP2 TPE3TP3 TPE4TP4 TCOMTCM TEXTTXT TCOPTCR TPUBTPB TOALTOT TOPETOA TMEDTMT TFLTTFT"
PAIRS += b" GRP1GP1 TSO2TS2 TSOCTSC TDLYTDY TCMPTCP TRCKTRK TPOSTPA USLTULT SYLTSLT APICPIC WOAFWAF WOARWAR WOASWAS WCOMWCM"
PAIRS += b" WCOPWCP WPUBWPB MCDIMCI SYTCSTC RVRBREV PCNTCNT RBUFBUF AENCCRA LINKLNK"
SHORT_IDS = dict([(pair[:4], pair[4:]) for pair in PAIRS.split()])
IMAGE_FORMATS = {b"image/png": b"PNG", b"image/jpeg": b"JPG"}

def synchsafe(value, size=4):
    return bytes([(value >> (7 * at)) & 127 for at in range(size - 1, -1, -1)])

def unsynchronised(data):
    parts = data.split(b"\xff")
    safe = [part if part and part[0] and part[0] < 0xE0 else b"\x00" + part for part in parts[1:]]
    return b"\xff".join(parts[:1] + safe)

def encoded(version, encoding, draft):
    number, codec, mark = ENCODINGS[encoding]
    parts = draft.split(TEXT)
    for at in range(1, len(parts), 2):
        text = parts[at].decode("latin-1")
        if number:
            text = text.translate(BEYOND_LATIN_1)
        if number and version == 4:
            # Earlier versions have UCS-2, without surrogate pairs.
            text = text.replace(chr(0xFF21), chr(0x1F3B5))
        strings = text.split(chr(0))
        pieces = [mark + (string + chr(0)).encode(codec) for string in strings[:-1]]
        parts[at] = b"".join(pieces) + (mark + strings[-1].encode(codec) if strings[-1] or not pieces else b"")
    return bytes([number]) + b"".join(parts)

def short_id(identifier):
    return SHORT_IDS.get(identifier, identifier[:3])

def frame_22(identifier, body):
    if identifier == b"APIC":
        mime, _, rest = body[1:].partition(b"\x00")
        body = body[:1] + IMAGE_FORMATS.get(mime, mime) + rest
    if identifier == b"LINK":
        body = short_id(body[:4]) + body[4:]
    return short_id(identifier) + len(body).to_bytes(3, "big") + body

def frame_23(identifier, flags, body):
    data = flags[2:] + body
    if flags[1] & 0x80:
        data = struct.pack(">I", len(body)) + flags[2:] + zlib.compress(body)
    return identifier + struct.pack(">I", len(data)) + flags[:2] + data

def frame_24(identifier, flags, body):
    data = flags[2:] + (synchsafe(len(body)) if flags[1] & 1 else b"")
    data += zlib.compress(body) if flags[1] & 8 else body
    if flags[1] & 2:
        data = unsynchronised(data)
    return identifier + synchsafe(len(data)) + flags[:2] + data

def frames(version, flags, content):
    draft = bytes(content)
    out = b""
    for one in draft[1:].split(NEXT):
        body = one[4:] if draft[:1] == b"-" else encoded(version, draft[0], one[4:])
        if version == 2:
            out += frame_22(one[:4], body)
        else:
            out += (frame_23 if version == 3 else frame_24)(one[:4], bytes(flags), body)
    return out

def tag_header(version, header, extended, body):
    flags = sum(bytes(header)[1:]) | (0x40 if extended else 0)
    return bytes([version, bytes(header)[0], flags]) + synchsafe(len(body))

def tag_22(header, all_frames, padding):
    body = bytes(all_frames) + bytes(padding)
    if bytes(header)[1] & 0x80:
        body = unsynchronised(body)
    return b"ID3" + tag_header(2, header, b"", body) + body

def tag_23(header, extension, all_frames, padding):
    flags = bytes(extension)
    body = bytes(all_frames)
    if flags:
        crc = struct.pack(">I", zlib.crc32(body)) if flags[0] & 0x80 else b""
        body = struct.pack(">IBxI", 6 + len(crc), flags[0], len(bytes(padding))) + crc + body
    body += bytes(padding)
    if bytes(header)[1] & 0x80:
        body = unsynchronised(body)
    return b"ID3" + tag_header(3, header, flags, body) + body

def each_unsynchronised(data):
    out = b""
    while data:
        end = 10 + sum([byte << (21 - 7 * at) for at, byte in enumerate(data[4:8])])
        body = data[10:end] if data[9] & 2 else unsynchronised(data[10:end])
        out += data[:4] + synchsafe(len(body)) + bytes([data[8], data[9] | 2]) + body
        data = data[end:]
    return out

def tag_24(header, extension, all_frames, padding):
    flags = bytes(extension)
    body = bytes(all_frames)
    if bytes(header)[1] & 0x80:
        body = each_unsynchronised(body)
    body += bytes(padding)
    if flags:
        crc = b"\x05" + synchsafe(zlib.crc32(body), 5) if flags[0] & 0x20 else b""
        body = synchsafe(5 + len(crc) + len(flags)) + b"\x01" + flags[:1] + crc + flags[1:] + body
    fields = tag_header(4, header, flags, body)
    return b"ID3" + fields + body + (b"3DI" + fields if fields[2] & 0x10 else b"")

def ape(value):
    entry = struct.pack("<II", len(bytes(value)), 0) + b"Title\x00" + bytes(value)
    header = b"APETAGEX" + struct.pack("<III", 2000, len(entry) + 32, 1)
    return header + struct.pack("<I8x", 0xA0000000) + entry + header + struct.pack("<I8x", 0x80000000)

# Audio

LOW_RATES = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160]
# In kbit/s, by layer: for MPEG-1, and for the lower sampling rates.
BIT_RATES = {1: (list(range(32, 449, 32)), [32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256]),
    2: ([32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384], LOW_RATES),
    3: ([32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320], LOW_RATES)}

def frame_crc(data):
    crc = 0xFFFF
    for byte in data:
        crc = ((crc << 8) & 0xFFFF) ^ FRAME_CRC[(crc >> 8) ^ byte]
    return struct.pack(">H", crc)

def lame_crc(data):
    crc = 0
    for byte in data:
        crc = (crc >> 8) ^ LAME_CRC[(crc ^ byte) & 255]
    return struct.pack(">H", crc)

def crc_tables():
    # The polynomial 0x8005, from the top bit for frames and from the bottom bit for LAME.
    tables = ([], [])
    for byte in range(256):
        high = byte << 8
        low = byte
        for _ in range(8):
            high = ((high << 1) & 0xFFFF) ^ (0x8005 if high & 0x8000 else 0)
            low = (low >> 1) ^ (0xA001 if low & 1 else 0)
        tables[0].append(high)
        tables[1].append(low)
    return tables

FRAME_CRC, LAME_CRC = crc_tables()

def side_info_size(stream):
    mono = stream[4] >= 0xC0
    if stream[0] == 0x18:
        return 17 if mono else 32
    return 9 if mono else 17

def audio_frame(stream, rate_index, padded, offset=0, payload=b""):
    # A frame of zeros is silence in every layer. None if the payload does not fit.
    layer = 4 - stream[1] // 2
    lower = int(stream[0] != 0x18)
    bit_rate = 1000 * BIT_RATES[layer][lower][rate_index - 1]
    sampling_rate = [44100, 48000, 32000][stream[2]] // {0x18: 1, 0x10: 2, 0: 4}[stream[0]]
    slots = 12 if layer == 1 else 72 if layer == 3 and lower else 144
    frame = bytearray((slots * bit_rate // sampling_rate + padded) * (4 if layer == 1 else 1))
    if offset + len(payload) > len(frame):
        return None
    frame[:4] = bytes([0xFF, 0xE0 | stream[0] | stream[1], rate_index * 16 + stream[2] * 4 + padded * 2, stream[4]])
    frame[offset:offset + len(payload)] = payload
    if not stream[1] & 1:
        frame[4:6] = frame_crc(frame[2:4] + frame[6:6 + side_info_size(stream)])
    return bytes(frame)

def xing(draft, sizes, total):
    letters, _, encoder = draft[4:].partition(b":")
    names, has_quality, quality = letters.partition(b"Q")
    table = bytes([min(255, 256 * (total - sum(sizes[percent * len(sizes) // 100:])) // total) for percent in range(100)]) if b"T" in names else b""
    fields = [struct.pack(">I", len(sizes)) if b"F" in names else b"", struct.pack(">I", total) if b"B" in names else b"", table]
    fields.append(bytes(3) + quality if has_quality else b"")
    flags = sum([1 << at for at, field in enumerate(fields) if field])
    return draft[:4] + struct.pack(">I", flags) + b"".join(fields) + encoder

def vbri(draft, sizes, total):
    width = draft[8]
    scale = 8 if width == 1 else 1
    table = b"".join([(size // scale).to_bytes(width, "big") for size in sizes])
    return b"VBRI\x00\x01" + draft[4:8] + struct.pack(">IIHHHH", total, len(sizes), len(sizes), scale, width, 1) + table

def first_frame(stream, draft, sizes, music):
    describe, offset = (vbri, 36) if draft[:4] == b"VBRI" else (xing, 4 + side_info_size(stream))
    room = bytes(len(describe(draft, sizes, len(music))))
    rate_index = stream[5]
    while audio_frame(stream, rate_index, 0, offset, room) is None:
        rate_index += 1
    total = len(music) + len(audio_frame(stream, rate_index, 0))
    payload = describe(draft, sizes, total)
    if payload.endswith(b"computed"):
        payload = payload[:-8] + struct.pack(">I", total) + lame_crc(music)
        payload += lame_crc(audio_frame(stream, rate_index, 0, offset, payload)[:offset + len(payload)])
    return audio_frame(stream, rate_index, 0, offset, payload)

def audio(drawn, description):
    stream = bytes(drawn)
    music = [audio_frame(stream, rate_index, at & stream[3]) for at, rate_index in enumerate(stream[5:])]
    data = b"".join(music)
    if bytes(description):
        return first_frame(stream, bytes(description), [len(frame) for frame in music], data) + data
    return data
