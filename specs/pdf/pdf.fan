# PDF files, after ISO 32000-1 and ISO 32000-2. Section numbers are those of part 1.
# Encrypted files have the empty user password.
#
# Left out: AES and public-key encryption, linearization, signatures, JBIG2 data, the outlines of
# embedded fonts and the body of ICC profiles.
# A branch that is written twice is drawn twice as often.
#
# The rules write a draft in PDF's own syntax, with each object where it is first referred to.
# layout() numbers the objects and writes the cross-references. Its marks start with @:
#   @{ ... @}  an indirect object, replaced by a reference    @( ... @}  the same, replaced by nothing
#   @^ @.      a reference to the enclosing object, to this one    @1 @9  to the first page, the last
#   @p @w      this object is a page, a widget                @c     the number of pages in this object
#   @s @k      /Prev and /Next; /First and /Last              @n     the number of items in this object
#   @W @A      the widgets on this page (all are on the first): bare, or as /Annots if there is a form
#   @B ... @E  stream data                                    @@     an at sign

import base64
import functools
import hashlib
import re
import zlib

<start> ::= <document>
<any_bytes> ::= rb"[\x00-\xff]*"

# File structure (7.5)

<document> ::= <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <ordinary> | <special>
<ordinary> ::= <any_bytes> := layout(<header>, <trailer>, <file_style>, <cross_reference>, <revisions>)
<special> ::= <encrypted> | <encrypted> | <encrypted> | <many_pages> | <unusual>
<encrypted> ::= <any_bytes> := layout(<header>, <secret_trailer>, <file_style>, <cross_reference>, b"", <encryption>)
<many_pages> ::= <any_bytes> := plain(<page_labels>, BLANK_PAGE * 7)
<unusual> ::= <no_pages> | <bytes_before_header> | <rare_entry> | <untyped_entries> | <long_stream> | <seldom_supported>
<no_pages> ::= <any_bytes> := plain(b"", b"")
<bytes_before_header> ::= rb"[a-z]{1,20}\n" <plain_file>
<untyped_entries> ::= <any_bytes> := plain(b"", <page>, cross_reference=b"stream|0 2 0|")
# Long enough to fill LZW's table and to cross the buffers of readers.
<long_stream> ::= <any_bytes> := plain(b"/XXPrivate " + stream(b"", hashlib.shake_128(bytes(<word>)).digest(4500), <long_storage>), BLANK_PAGE)
<long_storage> ::= b"/Length #|\n|\n|" <filter>
<plain_file> ::= <any_bytes> := plain(b"", <page>)

<header> ::= b"%PDF-" rb"(1\.[67]|2\.0)" <eol> rb"(%[\x80-\xff]{4}\n)?"
<eol> ::= <lf> | <lf> | <crlf> | <cr>
<lf> ::= b"\n"
<crlf> ::= b"\r\n"
<cr> ::= b"\r"

<file_style> ::= <numbering> b"|" <object_frame> b"|" <file_end>
<numbering> ::= <consecutive> | <consecutive> | <descending> | <with_free_entries> | <reused_number>
<consecutive> ::= b"consecutive"
<descending> ::= b"descending"
<with_free_entries> ::= b"gaps"
<reused_number> ::= b"reused"
# In these patterns # is a number that layout() knows, and $ is the object.
<object_frame> ::= <own_lines> | <own_lines> | <one_line> | <wide_frame> | <comment_between>
<own_lines> ::= b"# # obj\n$\nendobj\n"
<one_line> ::= rb"# # obj \$ endobj(\r|\r\n)"
<wide_frame> ::= rb"#(  |\t)#(  |\t)obj\r\n\r\n\$\r\nendobj\n\n"
<comment_between> ::= b"# # obj\n% object\n$\nendobj\n% endobj\n"
<file_end> ::= <any_bytes> := bytes(<end_lines>).replace(b"\n", bytes(<eol>))
<end_lines> ::= rb"startxref\n#\n%%EOF\n?"

<cross_reference> ::= <xref_table> | <xref_table> | <xref_table> | <xref_stream> | <object_streams> | <hybrid>
<xref_table> ::= b"table|" <entry_end>
<entry_end> ::= rb"( \n|\r\n| \r)"
<xref_stream> ::= b"stream|" <field_widths> b"|" <coding>
<object_streams> ::= b"stream|" <typed_widths> b"|" <coding> b"|" <collection> b"|" <coding>
<hybrid> ::= b"hybrid|" <typed_widths> b"||1|" <coding>
<field_widths> ::= <typed_widths> | <typed_widths> | <no_generation_field>
<typed_widths> ::= rb"(1 2 1|1 2 2|1 3 2|1 4 2|2 8 4)"
<no_generation_field> ::= b"1 3 0"
<collection> ::= <one_object_stream> | <extended_object_stream>
<one_object_stream> ::= b"1"
<extended_object_stream> ::= b"2"

<revisions> ::= <one_revision> | <one_revision> | <one_revision> | <incremental_update>
<one_revision> ::= b""
<incremental_update> ::= <update>{1,2}
<update> ::= <replaced_catalog> | <replaced_page> | <added_object> | <freed_object>
<replaced_catalog> ::= b"c"
<replaced_page> ::= b"p"
<added_object> ::= b"a"
<freed_object> ::= b"f"

<trailer> ::= b"/Root " <catalog> <information> rb"(/ID\[<[0-9A-F]{32}> ?<[0-9a-f]{32}>\])?"

# The standard security handler (7.6.3)

<secret_trailer> ::= b"/Root @{<</Type/Catalog/Pages @{<</Type/Pages/Count 1/Kids[" <secret_page> b"]>>@}>>@}/Info @{<</Title(" <word> b")>>@}"
<secret_page> ::= b"@{<</Type/Page@p/Parent @^" <media_box> <page_content> b">>@}"
<encryption> ::= <rc4_40> | <rc4_128> | <crypt_filter> | <identity_strings>
<rc4_40> ::= b"/V 1/R 2"
<rc4_128> ::= b"/V 2/R 3/Length 128"
<crypt_filter> ::= b"/V 4/R 4/Length 128/CF<</StdCF<</CFM/V2/Length 16>>>>/StmF/StdCF/StrF/StdCF" rb"(/EncryptMetadata false)?"
<identity_strings> ::= b"/V 4/R 4/Length 128/CF<</StdCF<</CFM/V2/Length 16>>>>/StmF/StdCF/StrF/Identity"

# Objects (7.2, 7.3)

<object> ::= <number> | <string> | <name> | <name> | <boolean> | <null> | <array> | <dictionary> | <reference>
<space> ::= <blank> | <blank> | <blank> | <other_white_space> | <comment>
<blank> ::= b" "
<other_white_space> ::= rb"[\t\r\n\x0c ]{1,3}"
<comment> ::= rb"%[a-z %/<>\x28\x29]{0,8}(\n|\r|\r\n)"
<boolean> ::= rb"(true|false)"
<null> ::= b"null"
<number> ::= <integer> | <signed_integer> | <real> | <bare_point> | <long_number>
<integer> ::= rb"[0-9]{1,3}"
<signed_integer> ::= rb"[+-][0-9]{1,3}"
<real> ::= rb"[+-]?[0-9]{1,3}\.[0-9]{1,4}"
<bare_point> ::= rb"[+-]?(\.[0-9]{1,3}|[0-9]{1,2}\.)"
<long_number> ::= rb"(2147483647|-2147483648|0{12}7|0\.0{9}[0-9]{9})"
<name> ::= <plain_name> | <escaped_name> | <utf8_name> | <legacy_name> | <punctuated_name> | <empty_name>
<plain_name> ::= b"/" <word>
<escaped_name> ::= rb"/[a-z]{0,2}(#(20|23|2F|2f|28|41|25)[a-z0-9]?){1,2}"
<utf8_name> ::= rb"/[a-z]?(#C3#A9|#e4#b8#ad|\xc3\xb1|#F0#9F#98#80)"
<legacy_name> ::= rb"/[a-z]?(#E9|#CB#CE#CC#E5|#82#A0|#FF)"
<punctuated_name> ::= rb"/[0-9.;_*?$!+-]{1,4}"
<empty_name> ::= b"/"
<word> ::= rb"[a-z]{1,6}"
<array> ::= b"[" <element>{0,3} b"]"
<element> ::= <object> <space>
<dictionary> ::= b"<<" rb"(|/K1 1|\n)" <entry>? b">>"
<entry> ::= <name> <space> <object> <space>
<reference> ::= <to_object> | <to_object> | <to_page> | <to_missing_object>
<to_object> ::= b"@{" <direct_object> b"@}"
<direct_object> ::= rb"(7|-\.5|\x28a\x29|<41>|\[\]|\[1 2 3\]|<<>>|true|null|/a)"
<to_page> ::= b"@1"
<to_missing_object> ::= b"9999 0 R"

<string> ::= <literal_string> | <literal_string> | <hex_string>
<literal_string> ::= b"(" <characters>{1,2} b")"
<characters> ::= <letters> | <letters> | <letters> | <nothing> | <named_escape> | <octal_escape> | <needless_escape> | <balanced_parentheses> | <continued_line> | <raw_line_end> | <high_bytes>
<letters> ::= rb"[A-F][A-Fa-z ]{0,6}"
<nothing> ::= b""
<named_escape> ::= rb"\\[nrtbf\x28\x29\\]"
<octal_escape> ::= rb"\\([0-3][0-7]{2}[0-9]?|[0-7]{1,2}[89x]?|[4-7][0-7]{2})"
<needless_escape> ::= rb"\\[acq/% ]"
<balanced_parentheses> ::= rb"\x28[a-z%]{0,2}(\x28\x29)?\x29"
<continued_line> ::= rb"\\(\n|\r|\r\n)"
<raw_line_end> ::= rb"(\n|\r|\r\n)"
<high_bytes> ::= rb"[\x80-\xfd]{1,3}"
<hex_string> ::= <even_digits> | <odd_digits> | <spaced_digits>
<even_digits> ::= rb"<(4[1-6]|[2-7][0-9a-eA-E]){0,5}>"
<odd_digits> ::= rb"<(4[1-6]){0,3}[2-7]>"
<spaced_digits> ::= rb"< ?(4[ \n]?[1-6][ \t\r\n]){1,3}>"

# Text strings and dates (7.9)
<text_string> ::= <pdfdoc_text> | <pdfdoc_text> | <pdfdoc_text> | <utf16_text> | <utf8_text> | <text_with_language> | <indirect_text>
<pdfdoc_text> ::= rb"\x28[A-Za-z ]{0,8}[\x18-\x1f\x80-\x9e\xa0-\xac\xe0-\xfd]?\x29"
<utf16_text> ::= rb"(<FEFF(00[4-7][1-9]|4E2D|D83DDE00){0,4}>|\x28\xfe\xff(\x00[a-z]|\x01\\\x28){1,4}\x29)"
<utf8_text> ::= rb"\x28\xef\xbb\xbf([a-z]|\xc3\xa9|\xe4\xb8\xad){0,4}\x29"
<text_with_language> ::= b"<FEFF001B656E001B00480069>"
<indirect_text> ::= b"@{(" <word> b")@}"
<date> ::= <utc_date> | <date_with_offset> | <partial_date>
<utc_date> ::= rb"\x28D:20[0-9]{2}0[1-9]1[0-9]235959(Z|Z00'00'|Z00'00)\x29"
<date_with_offset> ::= rb"\x28D:19[0-9]{2}1[0-2]2[0-8]0[0-9]3000[+-]0[0-9]('30'|'00|')\x29"
<partial_date> ::= rb"\x28D:2024(|02|0229|022912|02291230|0229123059)\x29"

# Streams and filters (7.3.8, 7.4). A filter is written name:style:parameters;

<storage> ::= <length> b"|" rb"(\n|\r\n)\|(\n|\r\n|\r|)\|" <coding>
<length> ::= <direct_length> | <direct_length> | <direct_length> | <indirect_length>
<direct_length> ::= b"/Length #"
<indirect_length> ::= b"/Length @{#@}"
<coding> ::= <unfiltered> | <unfiltered> | <single_filter> | <single_filter> | <single_filter> | <filter_array> | <filter_chain>
<unfiltered> ::= b""
<single_filter> ::= <filter>
<filter_array> ::= b"[" <filter>
<filter_chain> ::= b"[" <filter>{2,3}
<filter> ::= <flate> | <flate> | <lzw> | <run_length> | <ascii_hex> | <ascii85>
<flate> ::= b"FlateDecode:" rb"[0169]:" <prediction> b";"
# Its style is the number of entries after which the table is cleared.
<lzw> ::= b"LZWDecode:" rb"(3837|20):" <prediction> b";"
<run_length> ::= b"RunLengthDecode:" <runs> b":;"
<runs> ::= <literal_runs> | <repeated_runs>
<literal_runs> ::= b"literal"
<repeated_runs> ::= b"repeated"
<ascii_hex> ::= b"ASCIIHexDecode:" rb"(upper|lower|wrapped|odd)" b":;"
<ascii85> ::= b"ASCII85Decode:" rb"(unbroken|wrapped)" b":;"
# Rows divide 12 bytes. Binary data below is a multiple of that; text and encoded data are padded with spaces.
<prediction> ::= <no_predictor> | <no_predictor> | <predicted>
<no_predictor> ::= rb"(|||/Predictor 1)"
<predicted> ::= b"/Predictor " <predictor> <row>
<predictor> ::= <tiff_predictor> | <png_none> | <png_sub> | <png_up> | <png_average> | <png_paeth> | <png_optimum>
<tiff_predictor> ::= b"2"
<png_none> ::= b"10"
<png_sub> ::= b"11"
<png_up> ::= b"12"
<png_average> ::= b"13"
<png_paeth> ::= b"14"
<png_optimum> ::= b"15"
<row> ::= <byte_samples> | <byte_samples> | <several_colours>
<byte_samples> ::= rb"/Columns (1|4|12|12/Colors 1/BitsPerComponent 8)"
<several_colours> ::= rb"(/Colors 3/Columns 4|/Colors 4/Columns 3)"

# The catalog and document information (7.7.2, 14.3.3)

<catalog> ::= b"@{<</Type" <space> b"/Catalog/Pages " <page_tree> <navigation> <catalog_part> b">>@}"
<navigation> ::= <no_navigation> | <no_navigation> | <no_navigation> | <no_navigation> | <outlines> | <named_destinations> | <attachments> | <open_action>
<no_navigation> ::= b""
<catalog_part> ::= <no_part> | <no_part> | <no_part> | <page_labels> | <form> | <xmp_metadata> | <viewer_settings> | <private_data> | <private_data>
<no_part> ::= b""
<private_data> ::= b"/XXPrivate[" <element>{1,4} b"]"
<viewer_settings> ::= <viewer_preferences> | <page_display> | <article_threads>
<viewer_preferences> ::= rb"/ViewerPreferences<<(/HideToolbar true)?(/FitWindow false)?(/Direction/R2L)?(/PrintScaling/None)?(/Duplex/Simplex)?(/NumCopies 2)?(/PrintPageRange\[1 1\])?>>"
<page_display> ::= rb"/PageLayout/(SinglePage|TwoColumnLeft|TwoPageRight)/PageMode/(UseNone|UseThumbs|FullScreen)(/Version/2\.0)?(/Lang\x28es-ES\x29)?"
<article_threads> ::= b"/Threads @{[@{<</F @{<</T @^/N @./V @./P @1/R[0 0 9 9]>>@}>>@}]@}"

<information> ::= <no_information> | <no_information> | <information_dictionary>
<no_information> ::= b""
<information_dictionary> ::= b"/Info @{<<" rb"/(Title|Author|Subject)" <text_string> <information_more> b">>@}"
<information_more> ::= <other_text> | <dates>
<other_text> ::= rb"/(Creator|Producer|Keywords|Trapped/Unknown/XXCustom) " <text_string>
<dates> ::= rb"/(CreationDate|ModDate)" <date>

# Pages (7.7.3)

<page_tree> ::= b"@{<</Type/Pages/Count @c" <media_box> rb"(|||/Rotate 90|/CropBox\[1 1 90 90\])" <kids> b">>@}"
<kids> ::= <one_page> | <one_page> | <one_page> | <one_page> | <two_pages> | <nested_nodes> | <inherited_resources>
<one_page> ::= b"/Kids[" <page> b"]"
<two_pages> ::= b"/Kids @{[" <page> b" " <empty_page> b"]@}"
<nested_nodes> ::= b"/Kids[@{<</Type/Pages/Parent @^/Count @c/Rotate 180/Kids[" <page> b"]>>@} " <empty_page> b"]"
<inherited_resources> ::= <simple_resources> b"/Kids[@{<</Type/Page@p/Parent @^@A/Contents " <text_stream> b">>@}]"
<empty_page> ::= b"@{<</Type/Page@p/Parent @^/Resources<<>>@A>>@}"
<page> ::= b"@{<</Type/Page@p/Parent @^" <geometry> <page_content> <annotations> b">>@}"
<media_box> ::= rb"/MediaBox(\[0 0 612 792\]|\[ 0 0 595\.28 841\.89 \]|\[200 200 -10 -10\]| @\{\[0 0 @\{300@\} 300\]@\})"
<geometry> ::= <inherited_geometry> | <inherited_geometry> | <own_boxes> | <rotated_page>
<inherited_geometry> ::= b""
<own_boxes> ::= <media_box> rb"/(Crop|Bleed|Trim|Art)Box\[5 5 99\.5 99\](/UserUnit 2\.5)?"
<rotated_page> ::= rb"/Rotate (0|90|270|-90|450|@\{180@\})"

<page_content> ::= <simple_text> | <simple_text> | <simple_text> | <composite_text> | <composite_text> | <split_contents> | <form_xobject> | <image_xobject> | <image_xobject> | <inline_image> | <graphics> | <blank_page>
<simple_text> ::= <simple_resources> b"/Contents " <text_stream>
<simple_resources> ::= b"/Resources<</Font<</F1 @{<</Type/Font" <simple_font> b">>@}>>>>"
<standard_resources> ::= b"/Resources @{<</ProcSet[/PDF/Text]/Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>@}"
<text_stream> ::= <any_bytes> := stream(b"", <text_content>, <storage>)
<composite_text> ::= <identity_text> | <identity_text> | <identity_text> | <predefined_cmap>
<split_contents> ::= <standard_resources> b"/Contents[" <opening_stream> b" " <closing_stream> b"]"
<opening_stream> ::= <any_bytes> := stream(b"", b"BT/F1 9 Tf " + bytes(<string>), <storage>)
<closing_stream> ::= <any_bytes> := stream(b"", b"Tj ET")
<form_xobject> ::= b"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>/XObject<</X1 " <form_stream> b">>>>/Contents " <calling_stream>
<calling_stream> ::= <any_bytes> := stream(b"", <form_call>)
<form_call> ::= rb"(BT/F1 9 Tf\x28before\x29Tj ET )?/X1 Do"
<form_stream> ::= <any_bytes> := stream(<form_entries>, <text_content>, <storage>)
<form_entries> ::= rb"(/Type/XObject)?/Subtype/Form/BBox\[0 0 99 99\](/Matrix\[2 0 0 2 5 5\])?" <standard_resources>
<painting_stream> ::= <any_bytes> := stream(b"", b"q 9 0 0 9 5 5 cm/X1 Do Q")
<graphics> ::= b"/Resources<</ExtGState<</G1<</CA .5>>>>>>/Contents " <graphics_stream>
<graphics_stream> ::= <any_bytes> := stream(b"", <drawing>, <storage>)
<drawing> ::= rb"(/G1 gs |1 0 0 rg |\.5 G |\[3 1\]0 d |0 0 0 1 k ){0,2}" <number> b" " <number> rb" (m 9 9 l S|9 9 re (f\*|B|W n)|m 1 2 3 4 5 6 c h b\*)( BX 1 xy EX)?"
<blank_page> ::= b"/Resources<<>>" rb"(|/Contents\[\]|/Contents null|/Contents @\{<</Length 0>>stream\n@B@E\nendstream@\})"

# Text (9.3, 9.4) and marked content (14.6)

<text_content> ::= <text_block>{1,2}
<text_block> ::= <text_object> | <text_object> | <transformed_text> | <marked_text>
<transformed_text> ::= rb"q (2 0 0 2 9 9|1 0 0 -1 0 500|0 1 -1 0 99 0|1 0 0 1 0 -40) cm " <text_object> b"Q\n"
<marked_text> ::= rb"(/Artifact BMC|/P<</MCID 0>>BDC|/Span <</ActualText\x28fi\x29>> BDC) " <text_object> b"EMC\n"
<text_object> ::= rb"BT /F1 (12|1|9\.5) Tf (72 700 Td )?" <text_line>{1,2} b"ET\n"
<text_line> ::= <text_setting> <text_showing> <space>
<text_setting> ::= <same_position> | <text_move> | <next_line> | <text_matrix> | <rotated_text> | <text_state>
<same_position> ::= b""
<text_move> ::= rb"(0|-20|[1-9][0-9]) (0|0|-14|-40\.5|3) T[dD] "
<next_line> ::= rb"1[0-9] TL T\* "
<text_matrix> ::= rb"(1 0 0 1|2 0 0 2|1 0 \.2 1) [1-9][0-9] [1-9][0-9] Tm "
<rotated_text> ::= rb"(0 1 -1 0|-1 0 0 -1|0 -1 1 0|\.7 \.7 -\.7 \.7|1 0 0 -1) 99 99 Tm "
<text_state> ::= rb"(-?[0-3] T[cws]|[5-9]0 Tz|[0-3] Tr|/F1 20 Tf) "
<text_showing> ::= <show> | <show> | <show_adjusted> | <show_on_next_line> | <show_with_spacing>
<show> ::= <string> b"Tj"
<show_adjusted> ::= b"[" <string> rb"(-?[0-9]{1,3}|-2000|-250\.5| )" <string> b"] TJ"
<show_on_next_line> ::= <string> b" '"
<show_with_spacing> ::= b"2 1 " <string> b" \x22"

# Simple fonts (9.6)

<simple_font> ::= <standard_font> | <standard_font> | <symbolic_font> | <font_with_widths> | <embedded_type1> | <type3_font>
<standard_font> ::= rb"/Subtype/Type1/BaseFont/(Helvetica|Times-Roman|Courier-Bold)" <encoding> <byte_mapping>
<symbolic_font> ::= rb"/Subtype/Type1/BaseFont/(Symbol|ZapfDingbats)"
<font_with_widths> ::= rb"/Subtype/(TrueType|Type1|MMType1)/BaseFont/Sample" <widths> <descriptor> b">>@}" <encoding> <byte_mapping>
<widths> ::= rb"/FirstChar (32/LastChar 34|65/LastChar 67)/Widths(\[250 0 722\.5\]| @\{\[500 @\{600@\} 700\]@\})"
<descriptor> ::= b"/FontDescriptor @{<</Type/FontDescriptor/FontName/Sample/FontBBox[0 -200 999 900]/ItalicAngle 0/Ascent 900/Descent -200/CapHeight 700/StemV 80" rb"/Flags (32|33|4)(/MissingWidth 400)?(/FontWeight 700/FontFamily\x28Sample\x29)?"
<embedded_type1> ::= b"/Subtype/Type1/BaseFont/Sample" <widths> <descriptor> b"/FontFile " <type1_program> b">>@}"
<type1_program> ::= <any_bytes> := type1(<built_in_codes>)
<built_in_codes> ::= rb"(dup (6[5-9]|32) ?/(alpha|B|space|uni0416|g7) put[\r\n]){1,3}"
<type3_font> ::= rb"/Subtype/Type3/FontBBox\[0 0 9 9\]/FontMatrix\[(\.001 0 0 \.001|\.1 0 0 -\.1) 0 0\]/FirstChar 65/LastChar 65/Widths\[10\]" <type3_glyphs> <byte_mapping>
<type3_glyphs> ::= <any_bytes> := b"/Encoding<</Differences[65#]>>/CharProcs<<# $>>".replace(b"#", bytes(<glyph_name>)).replace(b"$", stream(b"", b"10 0 d0"))
<encoding> ::= <built_in_encoding> | <named_encoding> | <differences>
<built_in_encoding> ::= b""
<named_encoding> ::= rb"/Encoding/(WinAnsi|MacRoman|MacExpert)Encoding"
<differences> ::= rb"/Encoding @\{<<(/BaseEncoding/(WinAnsi|MacRoman)Encoding)?/Differences\[65" <glyph_name>{1,3} rb"( 32/space| 255/a)?\]>>@\}"
<glyph_name> ::= <listed_glyph> | <unicode_glyph> | <unlisted_glyph>
<listed_glyph> ::= rb"/(A|eacute|fi|Euro|space|alef|afii57415)"
<unicode_glyph> ::= rb"/(uni20AC|u1F600|uni00660069)"
<unlisted_glyph> ::= rb"/(g12|\.notdef|a\.sc|f_f)"

# Composite fonts (9.7) and ToUnicode CMaps (9.10.3). In a CMap # is the high byte of a code, if any.

<identity_text> ::= <type0_head> <writing_mode> <code_to_unicode> b">>@}>>>>/Contents " <cid_stream>
<type0_head> ::= b"/Resources<</Font<</F1 @{<</Type/Font/Subtype/Type0/BaseFont/Sample/DescendantFonts[@{<</Type/Font/BaseFont/Sample" <cid_font> b">>@}]"
<cid_font> ::= rb"/Subtype/CIDFontType(0|2/CIDToGIDMap/Identity)(/DW 500)?/CIDSystemInfo<</Registry\x28Adobe\x29/Ordering\x28Identity\x29/Supplement 0>>" <cid_widths> <descriptor> b">>@}"
<cid_widths> ::= <default_width> | <width_lists> | <width_ranges>
<default_width> ::= b""
<width_lists> ::= rb"/W\[(32\[250\])?65(\[500 600\.5 0\]| @\{\[400 400\]@\})\]"
<width_ranges> ::= rb"/W\[65 70 600( 71\[300\])?\]"
<writing_mode> ::= rb"/Encoding/Identity-(H|H|V)"
<cid_stream> ::= <any_bytes> := stream(b"", <cid_content>, <storage>)
<cid_content> ::= b"BT/F1 12 Tf " <cid_line>{1,2} b"ET"
<cid_line> ::= <text_setting> rb"(<(004[1-7]|0020){1,5}>Tj|\[<004[1-7]>-[0-9]{3}\x28\x00[A-F]\x29\]TJ) "
<predefined_cmap> ::= <any_bytes> := predefined(<type0_head>, <cmap_sample>)
<cmap_sample> ::= rb"(90ms-RKSJ-H Japan1 82A041|GBK-EUC-H GB1 D6D041|ETen-B5-V CNS1 A4A4|UniGB-UCS2-H GB1 4E2D|UniJIS-UTF16-H Japan1 30420041|KSC-EUC-H Korea1 B0A1)"
<byte_mapping> ::= <no_to_unicode> | <to_unicode>
<no_to_unicode> ::= b""
<to_unicode> ::= <any_bytes> := cmap(b"", <mappings>, <cmap_layout>, b"/Length #|\n|\n|")
<code_to_unicode> ::= <any_bytes> := cmap(b"00", <mappings>, <cmap_layout>, <storage>)
<mappings> ::= <mapping>{1,2}
<mapping> ::= <bfchar> | <bfrange> | <bfrange_array>
<bfchar> ::= b"2 beginbfchar\n<#41> " <unicode> b"\n<#20> <0020>\nendbfchar\n"
<bfrange> ::= b"1 beginbfrange\n<#42> <#44> " <unicode> b"\nendbfrange\n"
<bfrange_array> ::= b"1 beginbfrange\n<#45> <#46> [" <unicode> rb"[ \n]" <unicode> b"]\nendbfrange\n"
<unicode> ::= <basic_plane> | <ligature> | <surrogate_pair> | <right_to_left>
<basic_plane> ::= rb"<(00[46][1-9a-f]|4E2D|0416)>"
<ligature> ::= b"<00660069>"
<surrogate_pair> ::= b"<D835DC00>"
<right_to_left> ::= rb"<(05D[0-9]|062[7-9])>"
<cmap_layout> ::= <entry_a_line> | <entry_a_line> | <without_spaces> | <all_on_one_line> | <commented_lines>
<entry_a_line> ::= rb"> <\|(\n|\r|\r\n)"
<without_spaces> ::= b"><|\n"
<all_on_one_line> ::= b"> <| "
<commented_lines> ::= b"> <|\n% note\n"

# Images (8.9). Each is three rows high.

<image_xobject> ::= b"/Resources<</XObject<</X1 " <image> b">>>>/Contents " <painting_stream>
<image> ::= <sampled_image> | <sampled_image> | <sampled_image> | <sampled_image> | <masked_image> | <matted_image> | <fax_image> | <jpeg_image> | <jpeg2000_image>
<sampled_image> ::= <any_bytes> := image(<samples>, <storage>)
<samples> ::= <grey> | <low_depth> | <deep_grey> | <rgb> | <cmyk> | <indexed> | <icc_based> | <spot_colour> | <stencil_mask>
<twelve_bytes> ::= rb"\|([\x00-\xff]{4}|\x00{4}|\xff{4})[\x00-\xff]{8}"
<grey> ::= rb"/Width 4/BitsPerComponent 8/ColorSpace/DeviceGray(/Decode\[1 0\])?" <twelve_bytes>
<low_depth> ::= rb"/ColorSpace/DeviceGray(/Width 3[0-2]/BitsPerComponent 1|/Width 15/BitsPerComponent 2|/Width [78]/BitsPerComponent 4)" <twelve_bytes>
<deep_grey> ::= b"/Width 2/BitsPerComponent 16/ColorSpace/DeviceGray" <twelve_bytes>
<rgb> ::= rb"(/Width 4/BitsPerComponent 8|/Width 8/BitsPerComponent 4)/ColorSpace(/DeviceRGB|\[/CalRGB<</WhitePoint\[1 1 1\]>>\])(/Interpolate true)?\|[\x00-\xff]{36}"
<cmyk> ::= rb"/Width 1/BitsPerComponent 8/ColorSpace/DeviceCMYK(/Decode\[1 0 1 0 1 0 1 0\])?" <twelve_bytes>
<indexed> ::= rb"(/Width 4/BitsPerComponent 8|/Width 8/BitsPerComponent 4|/Width 32/BitsPerComponent 1)/ColorSpace\[/Indexed" <palette> rb"\]\|[\x00\x01]{12}"
<palette> ::= <device_palette> | <device_palette> | <palette_in_stream> | <colorant_palette>
<device_palette> ::= rb"(/DeviceRGB 1<[0-9A-F]{12}>|/DeviceGray 1\x28[a-z]{2}\x29|/DeviceCMYK 1<[0-9A-F]{16}>)"
<palette_in_stream> ::= <any_bytes> := b"/DeviceRGB 3 " + stream(b"", bytes(<twelve_bytes>)[1:], <storage>)
<colorant_palette> ::= rb"\[(/Separation/Cyan|/DeviceN\[/Cyan\])" <tint> rb"\]1<[0-9A-F]{4}>"
<tint> ::= b"/DeviceCMYK<</FunctionType 2/Domain[0 1]/N 1/C0[0 0 0 0]/C1[1 0 0 0]>>"
<icc_based> ::= rb"/BitsPerComponent 8(/Width 4/ColorSpace\[/ICCBased @\{<</N 1(/Alternate/DeviceGray)?|/Width 1/ColorSpace\[/ICCBased @\{<</N 4)" b"/Length 0>>stream\n@B@E\nendstream@}]" <twelve_bytes>
<spot_colour> ::= rb"/Width 4/BitsPerComponent 8/ColorSpace\[(/Separation/(Gold|Black)|/DeviceN\[/(Gold|Black)\])" <tint> b"]" <twelve_bytes>
<stencil_mask> ::= rb"/Width 32/ImageMask true(/Decode\[1 0\])?" <twelve_bytes>
<masked_image> ::= <any_bytes> := image(b"/SMask " + bytes(<soft_mask>) + bytes(<masked_samples>), <storage>)
<masked_samples> ::= <grey> | <rgb> | <cmyk> | <indexed>
<matted_image> ::= <any_bytes> := stream(b"/Subtype/Image/Height 3/Width 4/BitsPerComponent 8/ColorSpace/DeviceRGB/SMask " + bytes(<matte>), bytes(range(36)), <storage>)
<matte> ::= <any_bytes> := image(b"/Matte[0 0 0]" + bytes(<grey>), b"/Length #|\n|\n|")
<soft_mask> ::= <any_bytes> := image(<alpha_samples>, <storage>)
<alpha_samples> ::= rb"/ColorSpace/DeviceGray(/Width 4/BitsPerComponent 8|/Width 32/BitsPerComponent 1)" <twelve_bytes>
# Three white rows of eight pixels, in group 4 or group 3.
<fax_image> ::= <any_bytes> := image(<fax_rows>, b"/Length #|\n|\n|")
<fax_rows> ::= rb"/Width 8/BitsPerComponent 1/ColorSpace/DeviceGray/Filter\[/CCITTFaxDecode\]/DecodeParms\[<</Columns 8(/Rows 3)?(/BlackIs1 true)?(/K -1>>\]\|\xe0\x02\x00\x20|/EndOfLine true>>\]\|\x00\x19\x80\x0c\xc0\x06\x60)"
<jpeg_image> ::= <any_bytes> := image(b"/Width 4/BitsPerComponent 8/ColorSpace/DeviceGray/Filter/DCTDecode|" + bytes(<jpeg>), b"/Length #|\n|\n|")
# One flat block, with a single code in each Huffman table.
<jpeg> ::= rb"\xff\xd8\xff\xdb\x00\x43\x00[\x01-\x20]\x01{63}\xff\xc0\x00\x0b\x08\x00\x03\x00\x04\x01\x01\x11\x00\xff\xc4\x00\x26\x00\x01\x00{15}\x03\x10\x01\x00{16}\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00[\x07\x27\x57\x77]\xff\xd9"
<jpeg2000_image> ::= <any_bytes> := image(bytes(<jpx_entries>) + bytes(<jp2_boxes>) + bytes(<codestream>), b"/Length #|\n|\n|")
<jpx_entries> ::= rb"/Width 4(/BitsPerComponent 8/ColorSpace/DeviceGray)?/Filter/JPXDecode\|"
<jp2_boxes> ::= rb"\x00{3}\x0cjP  \r\n\x87\n\x00{3}\x14ftypjp2 \x00{4}jp2 \x00{3}\x2djp2h\x00{3}\x16ihdr\x00{3}\x03\x00{3}\x04\x00\x01\x07\x07\x00\x00\x00{3}\x0fcolr\x01\x00{5}\x11\x00{4}jp2c"
# One tile with one empty packet, which is mid grey.
<codestream> ::= rb"\xff\x4f\xff\x51\x00\x29\x00\x00(\x00{3}\x04\x00{3}\x03\x00{8}){2}\x00\x01\x07\x01\x01\xff\x52\x00\x0c\x00{3}\x01\x00\x00\x04\x04\x00\x01\xff\x5c\x00\x04\x40\x40\xff\x90\x00\x0a\x00{5}\x0f\x00\x01\xff\x93\x00\xff\xd9"

<inline_image> ::= <standard_resources> b"/Contents " <inline_stream>
<inline_stream> ::= <any_bytes> := stream(b"", <inline_content>, <storage>)
<inline_content> ::= <saved_image> | <saved_image> | <marked_image> | <image_at_end>
<saved_image> ::= b"q BI" <inline_data> rb"[ \n]EI[ \n]Q( BT /F1 9 Tf\x28after\x29Tj ET)?"
<marked_image> ::= b"/Figure BMC BI" <inline_data> b"\nEI\nEMC\n"
<image_at_end> ::= b"BI" <inline_data> rb"\nEI(|\n| 0\.5 g| /F1 9 Tf)"
<inline_data> ::= <raw_inline> | <filtered_inline> | <filtered_inline> | <filtered_inline> | <jpeg_inline>
<inline_entries> ::= rb"(/W 4/H 3/BPC 8/CS/G|/W 2/H 2/BPC 8/CS/RGB/I true|/W 32/H 3/IM true/D\[1 0\]| /Width 1 /Height 3 /BitsPerComponent 8 /ColorSpace /DeviceCMYK)"
<raw_inline> ::= <inline_entries> rb" ID[ \n](abcd| EI\x80)[\x80-\xff]{8}"
<filtered_inline> ::= <any_bytes> := inline(<inline_entries>, <inline_filter>, <twelve_bytes>)
<inline_filter> ::= <abbreviated_filter> | <abbreviated_filter> | <full_filter_name>
<abbreviated_filter> ::= b"-" <filter>
<full_filter_name> ::= b"+" <filter>
<jpeg_inline> ::= rb"/W 4/H 3/BPC 8/CS/G/F(/DCT|\[/DCT\]) ID " <jpeg>

# Destinations, outlines and page labels (12.3, 12.4.2)

<destination> ::= rb"\[@[19]" <fit> b"]"
<fit> ::= <xyz> | <whole_page> | <fit_one_side> | <fit_rectangle>
<xyz> ::= rb"/XYZ (0|72\.5|null) (700|null) (0|1\.5|null)"
<whole_page> ::= rb"/FitB?"
<fit_one_side> ::= rb"/FitB?[HV] (100|null)"
<fit_rectangle> ::= b"/FitR 0 0 99 99.5"
<action> ::= <go_to> | <other_action>
<other_action> ::= rb"(<</S/URI/URI\x28https://example\.com/\x29>>|<</S/GoToR/F\x28b\.pdf\x29/D\[0/Fit\]>>|@\{<</S/JavaScript/JS\x281;\x29/Next<</S/Named/N/NextPage>>>>@\})"
<go_to> ::= b"<</S/GoTo/D" <destination> b">>"
<open_action> ::= b"/OpenAction " <opening>
<opening> ::= <destination> | <action>

<outlines> ::= b"/Outlines @{<</Type/Outlines@k" <outline_items> b">>@}"
<outline_items> ::= <no_items> | <top_items> | <top_items> | <top_items>
<no_items> ::= b""
<top_items> ::= b"/Count @n" <outline_item>{1,2}
<outline_item> ::= b"@(<</Parent @^@s/Title" <text_string> <target> rb"(/C\[1 0 \.5\]/F [1-3])?" <subitems> b">>@}"
<subitems> ::= <leaf_item> | <leaf_item> | <with_children>
<leaf_item> ::= b""
<with_children> ::= rb"/Count -?1@k@\x28<</Parent @\^/Title\x28child\x29" <target> b">>@}"
<target> ::= <direct_target> | <direct_target> | <action_target> | <no_target>
<direct_target> ::= b"/Dest" <destination>
<action_target> ::= b"/A " <action>
<no_target> ::= b""

<named_destinations> ::= <destination_dictionary> | <destination_tree>
<destination_dictionary> ::= b"/Dests @{<</a" <named_value> b">>@}" <link_by_name>
<destination_tree> ::= b"/Names<</Dests @{<<" <destination_nodes> b">>@}>>" <link_by_string>
<destination_nodes> ::= <flat_names> | <names_in_kids>
<flat_names> ::= b"/Names[(a)" <named_value> b"<FEFF00E9>" <named_value> b"]"
<names_in_kids> ::= b"/Kids[@{<</Limits[(a)(a)]/Names[(a)" <named_value> b"]>>@} @{<</Limits[(b)(b)]/Names[(b)[@1/Fit]]>>@}]"
<named_value> ::= <destination> | <wrapped_destination>
<wrapped_destination> ::= b" @{<</D" <destination> b">>@}"
<link_by_name> ::= b"/Outlines @{<</Count 1@k@(<</Parent @^/Title(a)/Dest/a>>@}>>@}"
<link_by_string> ::= b"/Outlines @{<</Count 1@k@(<</Parent @^/Title(a)" rb"(/Dest\x28a\x29|/A<</S/GoTo/D\x28a\x29>>)" b">>@}>>@}"

<page_labels> ::= b"/PageLabels @{<<" <label_nodes> b">>@}"
<label_nodes> ::= <flat_ranges> | <ranges_in_kids> | <ranges_in_grandchildren>
<flat_ranges> ::= b"/Nums[0" <label> rb"(|[13] @\{<</S/D>>@\})\]"
<ranges_in_kids> ::= b"/Kids[@{<</Limits[0 0]/Nums[0" <label> b"]>>@} @{<</Limits[1 4]/Nums[1<</S/D>>4<</S/r>>]>>@}]"
<ranges_in_grandchildren> ::= b"/Kids[@{<</Limits[0 3]/Kids[@{<</Limits[0 0]/Nums[0" <label> b"]>>@} @{<</Limits[3 3]/Nums[3<</S/A>>]>>@}]>>@}]"
<label> ::= b"<<" <label_style> rb"(/P\x28[A-Z]-\x29)?(/St (1|4|26|27|49|1999))?>>"
<label_style> ::= <decimal> | <roman> | <alphabetic> | <prefix_only>
<decimal> ::= b"/S/D"
<roman> ::= rb"/S/[Rr]"
<alphabetic> ::= rb"/S/[Aa]"
<prefix_only> ::= b""

# Annotations and forms (12.5, 12.7)

<annotations> ::= <none_but_widgets> | <none_but_widgets> | <none_but_widgets> | <none_but_widgets> | <annotated>
<none_but_widgets> ::= b"@A"
<annotated> ::= b"/Annots[@{<</Type/Annot/Rect[0 0 20 20]" <annotation> b">>@} @W]"
<annotation> ::= <note> | <link> | <markup> | <file_annotation>
<note> ::= b"/Subtype/Text/Open true/Name/Comment/Contents" <text_string>
<link> ::= b"/Subtype/Link/Border[0 0 1[3]]" <target>
<markup> ::= rb"/Subtype/(Highlight/QuadPoints\[0 0 9 0 9 9 0 9\]|Ink/InkList\[\[0 0 9 9\]\]|FreeText/DA\x28 0 g\x29|Square)/M" <date>
<file_annotation> ::= b"/Subtype/FileAttachment/FS " <file_specification>

<form> ::= b"/AcroForm @{<</DA(/Helv 0 Tf)/Fields[" <fields> b"]" <xfa>? b">>@}"
<fields> ::= <field>{1,2}
<field> ::= b"@{<</T(" <word> b")" rb"(/TU\x28tip\x29/TM\x28map\x29)?" <field_type> b">>@} "
<widget> ::= rb"@w/Subtype/Widget/Rect\[0 0 50 20\](/P @1)?"
<field_type> ::= <text_field> | <check_box> | <radio_group> | <choice_field> | <push_button> | <signature_field> | <field_hierarchy>
<text_field> ::= <widget> rb"/FT/Tx(/Ff 4096/DV\x28x\x29)?/V " <field_text>
<field_text> ::= <text_string> | <text_in_stream>
<text_in_stream> ::= <any_bytes> := stream(b"", <word>)
<appearances> ::= <any_bytes> := bytes(<states>).replace(b"$", stream(b"/Subtype/Form/BBox[0 0 9 9]", b"n"))
<states> ::= rb"/AP<</N<</Yes \$(/Off \$)?>>>>"
<check_box> ::= <widget> rb"/FT/Btn(/V/Yes/AS/Yes|/V/Off/AS/Off)" <appearances>
<radio_group> ::= rb"/FT/Btn/Ff (32768|49152)/V/Yes/Kids\[@\{<</Parent @\^/AS/Yes" <widget> <appearances> b">>@}]"
<choice_field> ::= <widget> rb"/FT/Ch(/Ff 131072/V\x28a\x29|/Ff 2097152/V\[\x28a\x29\x28b\x29\])" b"/Opt[(a)[(b)(Bee)]]"
<push_button> ::= <widget> b"/FT/Btn/Ff 65536/AA<</U<</S/ResetForm>>>>"
<signature_field> ::= <widget> b"/FT/Sig"
<field_hierarchy> ::= b"/FT/Tx/Kids[@{<</Parent @^/T(a)/FT/Tx/V(1)" <widget> b">>@} @{<</Parent @^/T(b)/Kids[@{<</Parent @^/T(a)/FT/Tx/V(2)" <widget> b">>@}]>>@}]"
<xfa> ::= <any_bytes> := b"/XFA[(template)" + stream(b"", b"<template/>", <storage>) + b"]"

# Embedded files (7.11)

<attachments> ::= b"/Names @{<</EmbeddedFiles<<" <attachment_nodes> b">>>>@}"
<attachment_nodes> ::= <one_file> | <two_files> | <files_in_kids>
<one_file> ::= b"/Names[(a.txt)" <file_specification> b"]"
<two_files> ::= b"/Names[(a.txt)" <file_specification> b"(b)" <file_specification> b"]"
<files_in_kids> ::= b"/Kids[@{<</Limits[(a)(a)]/Names[(a)" <file_specification> b"]>>@}]"
<file_specification> ::= rb"@\{<</Type/Filespec/F\x28a\.txt\x29(/UF<FEFF00E9>)?(/Desc\x28about\x29/AFRelationship/Data)?/EF<</F " <embedded_file> b">>>>@}"
<embedded_file> ::= <any_bytes> := embedded(<file_parameters>, <file_content>, <storage>)
<file_parameters> ::= <no_parameters> | <described_file>
<no_parameters> ::= b""
<described_file> ::= rb"/Subtype/text#2Fplain/Params<</Size \$1/CheckSum<\$2>/(ModDate|CreationDate)" <date> b">>"
<file_content> ::= <binary_file> | <binary_file> | <zero_filled_file> | <file_with_keywords> | <long_file>
<binary_file> ::= rb"([\x00-\xff]{12}){0,3}"
<zero_filled_file> ::= rb"\x00{132}[\x00-\xff]{12}"
<file_with_keywords> ::= b"\nendstream\nendobj\n%%EOF\n"
<long_file> ::= <any_bytes> := hashlib.shake_128(bytes(<word>)).digest(900)

# XMP metadata (14.3.2, ISO 16684-1)

<xmp_metadata> ::= <any_bytes> := b"/Metadata " + stream(b"/Type/Metadata/Subtype/XML", <xmp_packet>, <storage>)
<xmp_packet> ::= <wrapped_packet> | <wrapped_packet> | <bare_rdf>
<wrapped_packet> ::= b"<?xpacket begin='\xef\xbb\xbf' id='W5M0MpCehiHzreSzNTczkc9d'?><x:xmpmeta xmlns:x='adobe:ns:meta/'>" <bare_rdf> b"</x:xmpmeta>\n<?xpacket end='w'?>"
<bare_rdf> ::= b"<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>" <description>{1,2} b"</rdf:RDF>"
<description> ::= b"<rdf:Description rdf:about='' " <xmp_property> b"</rdf:Description>"
<xmp_property> ::= <language_alternatives> | <ordered_list> | <unordered_list> | <simple_property> | <attribute_property> | <xmp_date> | <custom_property>
<dublin_core> ::= b"xmlns:dc='http://purl.org/dc/elements/1.1/'>"
<xml_text> ::= rb"[a-z]{1,5}(&amp;|&#233;|\xc3\xa9)?"
<language_alternatives> ::= <dublin_core> b"<dc:title><rdf:Alt><rdf:li xml:lang='x-default'>" <xml_text> b"</rdf:li><rdf:li xml:lang='es'/></rdf:Alt></dc:title>"
<ordered_list> ::= <dublin_core> b"<dc:creator><rdf:Seq><rdf:li>" <xml_text> b"</rdf:li></rdf:Seq></dc:creator><dc:date><rdf:Seq><rdf:li>" <iso_date> b"</rdf:li></rdf:Seq></dc:date>"
<unordered_list> ::= <dublin_core> b"<dc:subject><rdf:Bag><rdf:li>" <xml_text> b"</rdf:li><rdf:li>b</rdf:li></rdf:Bag></dc:subject>"
<simple_property> ::= <dublin_core> b"<dc:format>" <xml_text> b"</dc:format>"
<attribute_property> ::= rb"xmlns:pdf='http://ns\.adobe\.com/pdf/1\.3/' pdf:(Producer|Keywords|PDFVersion)='" <xml_text> b"'>"
<xmp_date> ::= b"xmlns:xmp='http://ns.adobe.com/xap/1.0/'><xmp:CreateDate>" <iso_date> b"</xmp:CreateDate>"
<iso_date> ::= rb"20[0-9]{2}(|-02|-02-28|-12-31T23:59(:59(\.25)?)?(Z|[+-]05:30))"
<custom_property> ::= rb"xmlns:pdfx='http://ns\.adobe\.com/pdfx/1\.3/'( pdfx:key='a'>|><pdfx:a\xe2\x86\x820020b>c</pdfx:a\xe2\x86\x820020b>)"

# Legal, but misread by some readers.
<rare_entry> ::= <any_bytes> := plain(b"/XXPrivate " + bytes(<rare_object>), BLANK_PAGE)
<rare_object> ::= <null_as_white_space> | <predicted_other_depth> | <predicted_single_column>
<null_as_white_space> ::= b"[1\x002\x00/a\x00<41\x0042>]"
<predicted_other_depth> ::= <any_bytes> := stream(b"", bytes(range(0, 240, 10)), <other_depth>)
<other_depth> ::= b"/Length #|\n|\n|LZWDecode:3000:/Predictor " <predictor> rb"/BitsPerComponent (16/Columns 6|4/Columns 24);"
<predicted_single_column> ::= <any_bytes> := stream(b"", <word>, b"/Length #|\n|\n|LZWDecode:3000:/Predictor 12;")

# Legal, but refused by some readers. Together they make under 1% of all inputs.
<seldom_supported> ::= <identity_crypt_filter> | <indirect_filter> | <late_code_change> | <object_header_on_lines> | <text_after_inline_image> | <page_without_widgets>
<identity_crypt_filter> ::= <any_bytes> := plain(b"/XXPrivate " + stream(b"/Filter/Crypt/DecodeParms<</Name/Identity>>", <word>), BLANK_PAGE)
<indirect_filter> ::= <any_bytes> := plain(b"/XXPrivate " + stream(b"/Filter[@{/DCTDecode@}]", <jpeg>), BLANK_PAGE)
<late_code_change> ::= <any_bytes> := plain(b"/XXPrivate " + stream(b"", <long_file>, b"/Length #|\n|\n|LZWDecode:3000:/EarlyChange 0;"), BLANK_PAGE)
<object_header_on_lines> ::= <any_bytes> := plain(b"", BLANK_PAGE, b"#\n#\nobj\n$\nendobj\n", b"stream|1 2 1|")
<text_after_inline_image> ::= <any_bytes> := plain(b"", b"@{<</Type/Page@p/Parent @^" + bytes(<standard_resources>) + b"/Contents " + stream(b"", TIGHT_CONTENT) + b">>@}")
<page_without_widgets> ::= <any_bytes> := plain(b"/AcroForm<</Fields[@{<<@w/Subtype/Widget/Rect[0 0 9 9]/FT/Tx/T(a)>>@}]>>", b"@{<</Type/Page@p/Parent @^@A>>@} " + BLANK_PAGE)

BLANK_PAGE = b"@{<</Type/Page@p/Parent @^>>@} "
TIGHT_CONTENT = b"q BI/W 1/H 1/BPC 8/CS/G/F/LZW ID \x80\x00\x20\x20\nEI Q BT/F1 9 Tf ET"

def fill(pattern, number):
    return pattern.replace(b"#", b"%d" % number, 1)

# Filters

def parameter(parameters, name, default):
    found = re.search(b"/" + name + b" ([0-9]+)", parameters)
    return int(found.group(1)) if found else default

def paeth(left, above, corner):
    guess = left + above - corner
    if abs(guess - left) <= min(abs(guess - above), abs(guess - corner)):
        return left
    return above if abs(guess - above) <= abs(guess - corner) else corner

def png_row(kind, row, above, step):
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
    return bytes([(a - b) & 255 for a, b in zip(row, guesses)])

def tiff_row(row, colours, depth):
    if depth == 8:
        return png_row(1, row, b"", colours)
    digits = depth // 4
    text = row.hex()
    samples = [int(text[at:at + digits], 16) for at in range(0, len(text), digits)]
    changes = [(a - b) % (1 << depth) for a, b in zip(samples, [0] * colours + samples)]
    return bytes.fromhex("".join(["%0*x" % (digits, change) for change in changes]))

def predict(data, parameters):
    predictor = parameter(parameters, b"Predictor", 1)
    if predictor == 1:
        return data
    colours = parameter(parameters, b"Colors", 1)
    depth = parameter(parameters, b"BitsPerComponent", 8)
    size = min((parameter(parameters, b"Columns", 1) * colours * depth + 7) // 8, 4096)
    data += b" " * (-len(data) % size)
    above = bytes(size)
    out = []
    for at in range(0, len(data), size):
        row = data[at:at + size]
        if predictor == 2:
            out.append(tiff_row(row, min(colours, 32), min(depth, 16)))
        else:
            kind = at // size % 5 if predictor == 15 else predictor - 10
            out.append(bytes([kind]) + png_row(kind, row, above, min((colours * depth + 7) // 8, size)))
        above = row
    return b"".join(out)

def lzw(data, most_entries, early):
    codes = [256]
    table = {}
    current = None
    for byte in data:
        if current is None:
            current = byte
        elif (current, byte) in table:
            current = table[(current, byte)]
        else:
            codes.append(current)
            table[(current, byte)] = 258 + len(table)
            current = byte
            if len(table) >= most_entries:
                codes.append(256)
                table = {}
    codes += [257] if current is None else [current, 257]
    bits = []
    highest = 257
    for code in codes:
        bits.append(bin(code)[2:].zfill(max(9, (highest - 1 + early).bit_length())))
        highest = 258 if code == 256 else highest + 1
    text = "".join(bits)
    text += "0" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8, "big")

def pieces(data, size):
    return [data[at:at + size] for at in range(0, len(data), size)]

def run_length(data, style):
    parts = re.split(b"(?s)((.)\\2{1,127})", data) if style == b"repeated" else [data]
    out = b""
    for at in range(0, len(parts), 3):
        out += b"".join([bytes([len(piece) - 1]) + piece for piece in pieces(parts[at], 128)])
        if at + 1 < len(parts):
            out += bytes([257 - len(parts[at + 1])]) + parts[at + 2]
    return out + b"\x80"

def encode(data, name, style, parameters):
    if name == b"FlateDecode":
        return zlib.compress(predict(data, parameters), int(style))
    if name == b"LZWDecode":
        return lzw(predict(data, parameters), int(style), parameter(parameters, b"EarlyChange", 1))
    if name == b"RunLengthDecode":
        return run_length(data, style)
    text = base64.a85encode(data) if name == b"ASCII85Decode" else data.hex().encode()
    if style == b"upper":
        text = text.upper()
    if style == b"wrapped":
        text = b" \r\n".join(pieces(text, 13)) + b"\n"
    if style == b"odd" and text.endswith(b"0"):
        text = text[:-1]
    return text + (b"~>" if name == b"ASCII85Decode" else b">")

def coded(data, coding):
    # The entries that name the filters, and the data that has passed through them.
    filters = [one.split(b":") for one in coding.lstrip(b"[").split(b";")[:-1]]
    if not filters:
        return b"", data
    for name, style, parameters in reversed(filters):
        # Filters can double the data, and mutation can make a chain of any length.
        if len(data) > 20000:
            raise ValueError("too much data for another filter")
        data = encode(data, name, style, parameters)
    shape = b"[%s]" if coding.startswith(b"[") else b"%s"
    entries = b"/Filter" + shape % b"".join([b"/" + one[0] for one in filters])
    if any([one[2] for one in filters]):
        entries += b"/DecodeParms" + shape % b" ".join([b"<<" + one[2] + b">>" if one[2] else b"null" for one in filters])
    return entries, data

# Streams

def stream(entries, content, storage=b"/Length #|\n|\n|"):
    length, opening, closing, coding = bytes(storage).split(b"|")
    filters, data = coded(bytes(content), coding)
    head = b"@{<<" + bytes(entries) + filters + fill(length, len(data)) + b">>\nstream" + opening
    return head + b"@B" + data.replace(b"@", b"@@") + b"@E" + closing + b"endstream@}"

def image(samples, storage):
    entries, data = bytes(samples).split(b"|", 1)
    return stream(b"/Type/XObject/Subtype/Image/Height 3" + entries, data, storage)

ABBREVIATIONS = {b"Filter": b"F", b"DecodeParms": b"DP", b"ASCIIHexDecode": b"AHx", b"ASCII85Decode": b"A85", b"RunLengthDecode": b"RL", b"FlateDecode": b"Fl", b"LZWDecode": b"LZW"}

def inline(entries, choice, samples):
    filters, data = coded(bytes(samples)[1:], bytes(choice)[1:])
    if bytes(choice).startswith(b"-"):
        for name, short in ABBREVIATIONS.items():
            filters = filters.replace(b"/" + name, b"/" + short)
    return bytes(entries) + filters + b" ID " + data

def embedded(parameters, content, storage):
    data = bytes(content)
    entries = bytes(parameters).replace(b"$1", b"%d" % len(data)).replace(b"$2", hashlib.md5(data).hexdigest().encode())
    return stream(b"/Type/EmbeddedFile" + entries, data, storage)

def type1(codes):
    text = b"%!PS-AdobeFont-1.0: Sample\n/Encoding 256 array\n" + bytes(codes) + b"readonly def\ncurrentfile eexec\n"
    return stream(b"/Length1 %d/Length2 0/Length3 0" % len(text), text)

def cmap(high_byte, mappings, style, storage):
    text = b"/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n/CMapName /Sample def\n/CMapType 2 def\n"
    text += b"1 begincodespacerange\n<#00> <" + b"FF" * (len(high_byte) // 2 + 1) + b">\nendcodespacerange\n" + bytes(mappings)
    text += b"endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend"
    gap, line_end = bytes(style).split(b"|")
    text = text.replace(b"#", high_byte).replace(b"> <", gap).replace(b"\n", line_end)
    return b"/ToUnicode " + stream(b"", text, storage)

def predefined(head, sample):
    name, ordering, codes = bytes(sample).split()
    font = bytes(head).replace(b"(Identity)", b"(" + ordering + b")") + b"/Encoding/" + name
    return font + b">>@}>>>>/Contents " + stream(b"", b"BT/F1 12 Tf<" + codes + b">Tj ET")

# Encryption

PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
FILE_ID = bytes(range(128, 144))

def rc4(key, data):
    box = list(range(256))
    j = 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) & 255
        box[i], box[j] = box[j], box[i]
    out = bytearray()
    j = 0
    for at, byte in enumerate(data):
        i = (at + 1) & 255
        j = (j + box[i]) & 255
        box[i], box[j] = box[j], box[i]
        out.append(byte ^ box[(box[i] + box[j]) & 255])
    return bytes(out)

def derived_key(seed, old):
    key = hashlib.md5(seed).digest()
    for turn in range(0 if old else 50):
        key = hashlib.md5(key).digest()
    return key[:5] if old else key

def scrambled(key, data, old):
    for turn in range(1 if old else 20):
        data = rc4(bytes([byte ^ turn for byte in key]), data)
    return data

def security(entries):
    # The file's key and the trailer's entries (algorithms 2 to 5). The owner's password is `compas`.
    old = b"/R 2" in entries
    owner = scrambled(derived_key((b"compas" + PADDING)[:32], old), PADDING, old)
    suffix = b"\xff" * 4 if b"/EncryptMetadata false" in entries else b""
    key = derived_key(PADDING + owner + b"\xfc\xff\xff\xff" + FILE_ID + suffix, old)
    user = scrambled(key, PADDING if old else hashlib.md5(PADDING + FILE_ID).digest(), old).ljust(32, b"\x00")
    text = b"/Encrypt<</Filter/Standard/P -4" + entries + b"/O" + hex_string(owner) + b"/U" + hex_string(user) + b">>"
    return key, text + b"/ID[" + hex_string(FILE_ID) * 2 + b"]"

known_security = functools.lru_cache(16)(security)

def hex_string(data):
    return b"<" + data.hex().encode() + b">"

def sealed(body, number, generation, key, with_strings):
    # Only plain strings stand outside the streams of an encrypted file.
    head, data, tail = body
    own = hashlib.md5(key + number.to_bytes(3, "little") + generation.to_bytes(2, "little")).digest()[:len(key) + 5]
    if with_strings:
        parts = re.split(b"(\\x28[^\\x29]*\\x29|(?<!<)<[0-9A-F]+>)", head)
        for at in range(1, len(parts), 2):
            text = parts[at][1:-1]
            parts[at] = hex_string(rc4(own, text if parts[at][:1] == b"(" else bytes.fromhex(text.decode())))
        head = b"".join(parts)
    return head, rc4(own, data) if data else data, tail

# From the draft to numbered objects

MARK = re.compile(b"(?s)@(.)")

class Drafted:
    def __init__(self, parent):
        self.parent = parent
        self.parts = []
        self.items = []
        self.pages = 0
        self.number = 0
        self.generation = 0

    def reference(self):
        return b"%d %d R" % (self.number, self.generation)

    def owner(self):
        # An indirect array, such as /Kids, is nobody's parent.
        return self.parent.parent if self.parent.parts[0][1].startswith(b"[") else self.parent

def hoist(draft):
    # The objects, of which the first is the trailer; the pages; and the widgets.
    parts = MARK.split(draft)
    current = Drafted(None)
    current.parts.append((b"", parts[0]))
    objects = [current]
    marked = {b"p": [], b"w": []}
    for mark, text in zip(parts[1::2], parts[2::2]):
        if mark in (b"{", b"("):
            child = Drafted(current)
            if mark == b"{":
                current.parts.append((child, b""))
            else:
                current.items.append(child)
            objects.append(child)
            current = child
            mark = b""
        elif mark == b"}":
            current.parent.pages += current.pages
            current = current.parent
            mark = b""
        elif mark in marked:
            marked[mark].append(current)
            current.pages += int(mark == b"p")
            mark = b""
        current.parts.append((mark, text))
    return objects, marked[b"p"], marked[b"w"]

def expand(mark, one, pages, widgets):
    if isinstance(mark, Drafted):
        return mark.reference()
    if mark in (b"1", b"9"):
        return pages[0 if mark == b"1" else -1].reference()
    if mark in (b"^", b"."):
        return (one.owner() if mark == b"^" else one).reference()
    if mark == b"c":
        return b"%d" % one.pages
    if mark == b"n":
        return b"%d" % sum([1 + any([b"/Count 1" in part[1] for part in item.parts]) for item in one.items])
    if mark == b"k" and one.items:
        return b"/First " + one.items[0].reference() + b"/Last " + one.items[-1].reference()
    if mark == b"s":
        row = one.parent.items
        at = row.index(one)
        sides = [(b"/Prev ", at - 1), (b"/Next ", at + 1)]
        return b"".join([key + row[other].reference() for key, other in sides if 0 <= other < len(row)])
    if mark in (b"W", b"A") and widgets:
        listed = b" ".join([widget.reference() for widget in widgets if one is pages[0]])
        return listed if mark == b"W" else b"/Annots[" + listed + b"]"
    return b"@" if mark == b"@" else b""

def written(one, pages, widgets):
    # What stands before the stream data, the data, and what follows it.
    body = [b"", b"", b""]
    at = 0
    for mark, text in one.parts:
        if mark in (b"B", b"E"):
            at += 1
        elif mark:
            meaning = expand(mark, one, pages, widgets)
            apart = meaning[:1].isdigit() and body[at][-1:].isalnum()
            body[at] += b" " + meaning if apart else meaning
        body[at] += text
    return tuple(body)

# Revisions and their cross-references

def stream_body(entries, content, coding):
    filters, data = coded(content, coding)
    return b"<<" + entries + filters + b"/Length %d>>\nstream\n" % len(data), data, b"\nendstream"

def subsections(entries):
    runs = []
    for number in sorted(entries):
        if runs and sum(runs[-1]) == number:
            runs[-1][1] += 1
        else:
            runs.append([number, 1])
    return runs

class Writer:
    def __init__(self, header, style, cross_reference, encryption, size):
        self.out = header
        self.frame, self.end = style
        self.form = cross_reference
        self.key, self.trailer = known_security(encryption) if encryption else (b"", b"")
        self.with_strings = b"/Identity" not in encryption
        self.size = size
        self.previous = b""
        self.entries = {}
        self.free = {0: 65535}

    def new_number(self):
        self.size += 1
        return self.size - 1

    def put(self, number, generation, body, secret=True):
        if self.key and secret:
            body = sealed(body, number, generation, self.key, self.with_strings)
        self.entries[number] = (1, len(self.out), generation)
        self.out += fill(fill(self.frame, number), generation).replace(b"$", b"".join(body), 1)

    def pack(self, members):
        extends = b""
        for group in pieces(members, max(1, -(-len(members) // int(self.form[3])))):
            number = self.new_number()
            index = b""
            text = b""
            for at, member in enumerate(group):
                index += b"%d %d " % (member[0], len(text))
                text += member[2][0] + b"\n"
                self.entries[member[0]] = (2, number, at)
            entries = b"/Type/ObjStm/N %d/First %d" % (len(group), len(index)) + extends
            self.put(number, 0, stream_body(entries, index + text, self.form[4]))
            extends = b"/Extends %d 0 R" % number

    def link_free_entries(self):
        numbers = sorted(self.free)
        for number, following in zip(numbers, numbers[1:] + [0]):
            self.entries[number] = (0, following, self.free[number])

    def table(self, more):
        start = len(self.out)
        line_end = self.form[1] if self.form[0] == b"table" else b"\r\n"
        self.out += b"xref\n"
        for first, count in subsections(self.entries):
            self.out += b"%d %d\n" % (first, count)
            for number in range(first, first + count):
                kind, place, generation = self.entries[number]
                self.out += b"%010d %05d %s" % (place, generation, b"n" if kind else b"f") + line_end
        self.out += b"trailer\n<</Size %d" % self.size + self.trailer + self.previous + more + b">>\n"
        return start

    def xref_stream(self, more):
        start = len(self.out)
        number = self.new_number()
        self.entries[number] = (1, start, 0)
        widths = [min(int(width), 16) for width in self.form[1].split()]
        # A field of no width stands for 0, so it has to grow if a generation is in use.
        if not widths[2] and any([entry[0] and entry[2] for entry in self.entries.values()]):
            widths[2] = 1
        # Predicted data has to fill its last row, which takes some more free entries.
        while b"/Columns" in self.form[2] and len(self.entries) * sum(widths) % 12:
            self.entries[self.new_number()] = (0, 0, 65535)
        rows = b""
        for listed in sorted(self.entries):
            for field, width in zip(self.entries[listed], widths):
                rows += min(field, 256 ** width - 1).to_bytes(width, "big")
        entries = b"/Type/XRef/Size %d/W[%d %d %d]" % tuple([self.size] + widths) + more
        runs = subsections(self.entries)
        if runs != [[0, self.size]]:
            entries += b"/Index[" + b" ".join([b"%d %d" % tuple(run) for run in runs]) + b"]"
        self.put(number, 0, stream_body(entries, rows, self.form[2]), False)
        return start

    def finish(self, start):
        self.out += fill(self.end, start)
        self.previous = b"/Prev %d" % start
        self.entries = {}

    def revision(self, objects):
        hybrid = self.form[0] == b"hybrid"
        members = []
        if self.previous:
            self.out += b"\n"
        for one in objects:
            # A hybrid file hides only what an old reader can do without: all but the page tree.
            needed = hybrid and (self.previous or re.search(b"/Catalog|/Page|^[0-9[]", one[2][0]))
            if len(self.form) > 3 and not (one[1] or one[2][2] or needed):
                members.append(one)
            else:
                self.put(one[0], one[1], one[2])
        if hybrid and not self.previous:
            members.append((self.new_number(), 0, (b"(hidden)", b"", b"")))
        if members:
            self.pack(members)
        if not self.form[1].startswith(b"0"):
            self.link_free_entries()
        if self.form[0] == b"stream":
            self.finish(self.xref_stream(self.trailer + self.previous))
        elif hybrid and members:
            hidden = dict([(one[0], self.entries[one[0]]) for one in members])
            self.entries.update(dict.fromkeys(hidden, (0, 0, 0)))
            self.finish(self.table(b""))
            self.out += b"\n"
            self.entries = hidden
            start = self.xref_stream(b"")
            self.entries = {self.size - 1: (1, start, 0)}
            self.finish(self.table(b"/XRefStm %d" % start))
        else:
            self.finish(self.table(b""))

def layout(header, draft, style, cross_reference, updates, encryption=b""):
    numbering, frame, end = bytes(style).split(b"|")
    objects, pages, widgets = hoist(bytes(draft))
    step = 2 if numbering == b"gaps" else 1
    for at, one in enumerate(objects):
        one.number = len(objects) - at if numbering == b"descending" else at * step
    if numbering == b"reused":
        objects[1].generation = 3
    size = (len(objects) - 1) * step + 1
    writer = Writer(bytes(header), (frame, end), bytes(cross_reference).split(b"|"), bytes(encryption), size)
    writer.trailer += written(objects[0], pages, widgets)[0]
    if step == 2:
        writer.free.update(dict.fromkeys(range(1, size, 2), 1))
    bodies = dict([(one.number, (one.number, one.generation, written(one, pages, widgets))) for one in objects[1:]])

    # The draft is the newest revision, so the updates are undone to find the oldest.
    later = []
    for update in reversed(bytes(updates).decode()):
        if update in "cp":
            one = objects[1] if update == "c" else pages[0]
            older = b"<</Type/Catalog/Pages %s>>" if update == "c" else b"<</Type/Page/Resources<<>>/Parent %s>>"
            older = older % (objects[2] if update == "c" else one.owner()).reference()
            later.append(([bodies[one.number]], []))
            bodies[one.number] = (one.number, one.generation, (older, b"", b""))
        else:
            spare = (writer.new_number(), 0, (b"(spare)", b"", b""))
            later.append(([spare], []) if update == "a" else ([], [spare[0]]))
            if update == "f":
                bodies[spare[0]] = spare
    writer.revision(list(bodies.values()))
    for changed, freed in reversed(later):
        writer.free.update(dict.fromkeys(freed, 1))
        writer.revision(changed)
    return writer.out

def plain(catalog_entries, pages, frame=b"# # obj\n$\nendobj\n", cross_reference=b"table| \n"):
    draft = b"/Root @{<</Type/Catalog/Pages @{<</Type/Pages/Count @c/MediaBox[0 0 99 99]/Resources<<>>/Kids[" + bytes(pages)
    draft += b"]>>@}" + bytes(catalog_entries) + b">>@}"
    return layout(b"%PDF-1.7\n", draft, b"consecutive|" + frame + b"|startxref\n#\n%%EOF\n", cross_reference, b"")
