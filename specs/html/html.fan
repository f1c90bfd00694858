# HTML in UTF-8, in the syntaxes that are met on the web: the WHATWG standard (section 13.1),
# HTML 4.01 as an SGML application, XHTML as XML 1.0, and Microsoft's conditional comments.
#
# Left out: parse errors (mutation makes them), and SGML's short tags, which no browser ever read.
# Elements stand for their syntactic kind; content models are kept only as far as parsing depends on them.
# A branch that is written twice is drawn twice as often.

<start> ::= <byte_order_mark>? <document>
<byte_order_mark> ::= "\ufeff"
<document> ::= <html5> | <html5> | <html5> | <html4> | <xhtml> | <xhtml> | <office_html>

<space> ::= r"( | | | | | |  |\t|\n|\r\n)"
<word> ::= r"[a-z]{1,6}"
<non_ascii> ::= r"([\u00a1-\u024f]|[\u00a0\u2028\u3000\u0130\u017f\u212a]|[\u0370-\ud7ff\U0001f300-\U0001faff])"

# Text and character references

<text> ::= <plain_text> | <punctuation> | <line_break> | <non_ascii> | <reference> | <reference>
<plain_text> ::= r"([a-z]{1,6}( [a-z]{1,6})?|[A-Za-z0-9 ]{30,40}|[a-z]{1,3}| )"
<punctuation> ::= r"[!-%\x27-;=-@\x5b\x5c^-`{-~]{1,3}"
<line_break> ::= <lf> | <crlf> | <cr>
<lf> ::= "\n"
<crlf> ::= "\r\n"
<cr> ::= "\r"
<reference> ::= <markup_entity> | <decimal_reference> | <hexadecimal_reference>
<markup_entity> ::= r"&(amp|lt|gt|quot);"
<decimal_reference> ::= "&#" <reference_padding> <decimal_code> ";"
<decimal_code> ::= r"(9|10|38|60|[4-9][0-9]|1[6-9][0-9]|[1-4][0-9]{4}|55295|57344|65533|65536|128[0-9]{3}|1114109)"
<hexadecimal_reference> ::= "&#x" <reference_padding> <hexadecimal_code> ";"
<hexadecimal_code> ::= r"([2-6a-fA-F][0-9a-fA-F]|[1-9a-cA-C][0-9a-fA-F]{3}|(D7FF|E000|FFFD|10000|1f600|10FFFD))"
<reference_padding> ::= <leading_zeros>?
<leading_zeros> ::= r"0{1,8}"

<html_text> ::= <text> | <text> | <html_reference> | <bare_ampersand>
<html_reference> ::= <latin1_entity> | <symbol_entity> | <long_entity> | <two_character_entity> | <upper_x_reference>
<latin1_entity> ::= r"&(nbsp|copy|eacute|Eacute|AElig|frac12|sup2|not|para|yuml);"
<symbol_entity> ::= r"&(apos|AMP|euro|notin|hellip|Tab|NewLine|Afr|there4|ltri|parallel);"
<long_entity> ::= r"&(CounterClockwiseContourIntegral|ClockwiseContourIntegral|DoubleLongLeftRightArrow);"
<two_character_entity> ::= r"&(NotEqualTilde|fjlig|nvlt|bne|ThickSpace);"
<upper_x_reference> ::= "&#X" <hexadecimal_code> ";"
<bare_ampersand> ::= r"(& |&& |&=|&[qxz][0-9]?[ =])"

# WHATWG HTML

<html5> ::= <prolog_comment>? <doctype> <html_element>
<prolog_comment> ::= <comment> r"\n?"
<doctype> ::= <doctype_keyword> <space> r"(html|html|HTML)" <legacy_string>? r"(>|>|>\n| >)"
<doctype_keyword> ::= <upper_case> | <other_case>
<upper_case> ::= "<!DOCTYPE"
<other_case> ::= r"<!(doctype|DocType)"
<legacy_string> ::= r" SYSTEM (\x22about:legacy-compat\x22|\x27about:legacy-compat\x27)"
<html_element> ::= <omitted_tags> | <omitted_tags> | <explicit_tags>
<omitted_tags> ::= <title> <flow>{1,3}
<explicit_tags> ::= "<html><head>" <title> <metadata>? "</head><body>" <flow>{1,2} r"</body></html>\n?"
<metadata> ::= <meta> | <link> | <style> | <script> | <noscript>
<meta> ::= "<meta charset=" r"(utf-8|\x22UTF-8\x22)" ">"
<link> ::= "<link rel=stylesheet href=" <url> ">"
<noscript> ::= "<noscript>" <link> "</noscript>"
<url> ::= r"\x22/[a-z]{1,4}(\?a=1&(amp;)?(b|x1|copy|reg|notit)=2)?\x22"

<flow> ::= <phrasing> | <phrasing> | <phrasing> | <block>
<block> ::= <division> | <preformatted> | <implied_end_tags>
<division> ::= "<div" <start_tag> <tag_close> <flow>{0,2} "</div" <tag_close>
<preformatted> ::= "<pre>" <line_break> <html_text> "</pre>"
<implied_end_tags> ::= <paragraphs> | <list> | <table> | <select>
<paragraphs> ::= "<div><p>" <phrasing> "<p>" <html_text> "</div>"
<list> ::= "<ul>" ("<li>" <flow>){1,2} "</ul>"
<table> ::= "<table><tr>" (r"<t[dh]>" <flow>){1,2} "</table>"
<select> ::= "<select><option selected>" <word> "<option>" <html_text> "</select>"

<phrasing> ::= <html_text> | <html_text> | <normal_element> | <void_element> | <raw_element> | <comment> | <foreign_element>
<normal_element> ::= <span> | <upper_case_element> | <custom_element> | <anchor> | <template>
<span> ::= "<span" <start_tag> <tag_close> <phrasing>{0,2} "</span" <tag_close>
<upper_case_element> ::= r"<(EM|Em)" <start_tag> <tag_close> <phrasing> r"</(EM|em)" <tag_close>
<custom_element> ::= <ascii_name> | <unicode_name>
<ascii_name> ::= "<x-a_1.b" <start_tag> ">" <phrasing> "</x-a_1.b" <tag_close>
<unicode_name> ::= "<x-\u00e9" <start_tag> ">" <html_text> "</x-\u00e9" <tag_close>
<anchor> ::= "<a href=" <url> ">" <html_text> "</a>"
<template> ::= "<template>" <phrasing> "</template>"
<void_element> ::= r"<(br|wbr|img|input|embed|BR)" <start_tag> <void_close>
<void_close> ::= <tag_close> | <self_closing>
<self_closing> ::= <space> "/>"
<tag_close> ::= <tight> | <tight> | <tight> | <spaced>
<tight> ::= ">"
<spaced> ::= r"( |  |\t|\n|\f)>"

# What stands between a start tag's name and its end. The names of one tag's attributes come from
# different sets, so none is repeated.
<start_tag> ::= <attributes>?
<attributes> ::= <space> <first_name> <attribute_value> <second_attribute>?
<second_attribute> ::= <space> <second_name> <attribute_value>
<first_name> ::= r"(id|class|title|hidden|onclick|TITLE|Lang)"
<second_name> ::= <data_name> | <unusual_name>
<data_name> ::= r"(data|aria)-[a-z]{1,4}"
<unusual_name> ::= r"(xml:lang|[@:#_.$\x5b][a-z]{1,3}|[0-9]x|\u00c9\u00df)"
<attribute_value> ::= <no_value> | <unquoted> | <single_quoted> | <double_quoted>
<no_value> ::= ""
<unquoted> ::= <equals> <unquoted_piece>{1,2}
<unquoted_piece> ::= <word> | <path> | <non_ascii> | <reference>
<path> ::= r"[a-z]?[/:;,.#?%+-]{1,2}"
<single_quoted> ::= <equals> "'" <single_quoted_piece>{0,2} "'"
<single_quoted_piece> ::= <quoted_piece> | <quoted_piece> | '"'
<double_quoted> ::= <equals> '"' <double_quoted_piece>{0,2} '"'
<double_quoted_piece> ::= <quoted_piece> | <quoted_piece> | "'"
<quoted_piece> ::= <word> | <markup_signs> | <line_break> | <non_ascii> | <reference> | <html_reference> | <bare_ampersand>
<markup_signs> ::= r"(<|>|/>|<b>|</b>|=| |<!--)"
<equals> ::= <bare_equals> | <bare_equals> | <bare_equals> | <spaced_equals>
<bare_equals> ::= "="
<spaced_equals> ::= r"( =|= | = |\n=\t)"

<comment> ::= "<!--" <comment_piece>{0,2} "-->"
<comment_piece> ::= <comment_words> | <dashes> | <commented_markup> | <line_break> | <non_ascii>
<comment_words> ::= r" ?[a-z]{1,6} ?"
<dashes> ::= r"(-|--|--!)[a-z]"
<commented_markup> ::= r"(<b>|</b>|&amp;|a>|<!a|<script>|a->|a-- >)"

# Elements whose content is not markup
<raw_element> ::= <script> | <script> | <textarea> | <iframe>
<script> ::= r"<(script|script|SCRIPT)" <start_tag> ">" <script_piece>{0,3} r"</(script|script|Script)" <tag_close>
<script_piece> ::= <code> | <raw_text> | <other_end_tag> | <near_end_tag> | <escaped_script> | <double_escaped_script>
<code> ::= r"(a<b;|a&&b;|x=\x22[a-z]\x22;|i-->0;|\n)"
<raw_text> ::= r"(<b>|&amp;|&#60;|<!a>|<\?a>|\u00e9)"
<other_end_tag> ::= r"</(b|p|div|)>"
<near_end_tag> ::= r"(</scripts>|</scrip>|<\\/script>|</ script>|</\u017fcript>)"
<escaped_script> ::= "<!--" <code> "//-->"
<double_escaped_script> ::= "<!--<script>" <word> "</script>-->"
<style> ::= r"<(style|STYLE)>" <style_piece>{0,2} "</style" <tag_close>
<style_piece> ::= <style_rule> | <raw_text> | <other_end_tag>
<style_rule> ::= r"(a>b\{\}|<!-- p\{top:0\} -->|/\*</styles>\*/)"
<iframe> ::= "<iframe" <start_tag> "></iframe>"
<title> ::= "<title>" <escapable_piece> "</title>"
<textarea> ::= "<textarea>" <escapable_piece>{0,2} "</textarea" <tag_close>
<escapable_piece> ::= <word> | <word> | <html_text> | <literal_markup>
<literal_markup> ::= r"(<b>|</b>|< |<!--a-->|1<2)"

<foreign_element> ::= <svg> | <mathml>
<svg> ::= '<svg viewBox="0 0 1 1">' <foreign_content>{1,2} "</svg>"
<mathml> ::= "<math>" <foreign_content> "</math>"
<foreign_content> ::= <empty_foreign_tag> | <cdata_section> | <text> | <foreign_text>
<empty_foreign_tag> ::= r"<(path|linearGradient|mspace|style|script)( d=\x22M0\x22| xlink:href=\x27#a\x27| r=1 |)/>"
<foreign_text> ::= "<text>" <text> "</text>"
<cdata_section> ::= "<![CDATA[" <cdata_piece>{0,2} "]]>"
<cdata_piece> ::= <word> | <raw_text> | <brackets> | <line_break>
<brackets> ::= r"(\]|\]\]a|a\]>|\] \]>)"

# HTML 4.01 (section 3 and appendix B.3)

<html4> ::= <html4_doctype> "<title>" <word> "</title><p>" <sgml_content>{1,3}
<html4_doctype> ::= <doctype_keyword> ' HTML PUBLIC "-//W3C//DTD HTML 4.01//EN"' <system_identifier>? ">"
<system_identifier> ::= <space> '"http://www.w3.org/TR/html4/strict.dtd"'
<sgml_content> ::= <text> | <sgml_element> | <unclosed_reference> | <lone_delimiter> | <comment_declaration> | <sgml_instruction> | <marked_section>
<sgml_element> ::= r"<(B|b)" <sgml_attribute>? <tag_close> <sgml_content> r"</(B|b)" <tag_close>
<sgml_attribute> ::= <name_token> | <minimized> | <sgml_literal>
<name_token> ::= " CLASS=" <word>
<minimized> ::= r" (ltr|RTL)"
<sgml_literal> ::= ' title="' <unclosed_reference> '"'
# The semicolon may be left out where no name character follows.
<unclosed_reference> ::= <unclosed_entity> | <unclosed_number>
<unclosed_entity> ::= r"&(amp|lt|copy|eacute|euro|notin)[ ,\n]"
<unclosed_number> ::= r"&#([4-9][0-9]|[xX][4-6][0-9A-F])[ ,\n]"
<lone_delimiter> ::= r"(< |<[0-9=]|& |&[0-9]|&# |</ |<! )"
<comment_declaration> ::= <one_comment> | <spaced_close> | <two_comments> | <empty_declaration>
<one_comment> ::= "<!--" <comment_words> "-->"
<spaced_close> ::= "<!--" <comment_words> "--" <space> ">"
<two_comments> ::= "<!--" <comment_words> "-- --" <comment_words> "-->"
<empty_declaration> ::= "<!>"
<sgml_instruction> ::= "<?" r"([a-z]{1,4}( [a-z=]{1,4})?)?" ">"
<marked_section> ::= <cdata_section> | <rcdata_section> | <included_section> | <ignored_section> | <temporary_section>
<rcdata_section> ::= r"<!\[(RCDATA|rcdata) ?\[" <text> "]]>"
<included_section> ::= r"<!\[(INCLUDE|include) ?\[" <sgml_content> "]]>"
<ignored_section> ::= "<![" <status_keyword> "[" <word> "]]>"
<status_keyword> ::= <ignore> | <ignore> | <ignore> | <keyword_after_space>
<ignore> ::= r"(IGNORE|ignore|IGNORE TEMP) ?"
<keyword_after_space> ::= " IGNORE "
<temporary_section> ::= "<![TEMP[" <text> "]]>"

# XHTML

<xhtml> ::= <xml_declaration>? <xml_doctype>? '<html xmlns="http://www.w3.org/1999/xhtml">' <xml_content>{1,2} "</html>"
<xml_declaration> ::= r"<\?xml version=\x221\.0\x22( encoding=\x27UTF-8\x27)?\?>\n?"
<xml_content> ::= <text> | <xml_element> | <empty_element> | <prefixed_element> | <xml_script> | <cdata_section> | <xml_instruction> | <xml_comment>
<xml_element> ::= "<p" <xml_tag> ">" <xml_content>{0,2} "</p" r"(>|>| >|\n>)"
<empty_element> ::= r"<(br|p|script|title)" <xml_tag> r" ?/>"
<prefixed_element> ::= '<o:p xmlns:o="urn:o">' <text> "</o:p>"
<xml_tag> ::= <xml_attribute>?
<xml_attribute> ::= <space> r"(id|xml:lang|_a\.b)" <equals> '"' r"([a-z]{0,4}|&lt;|&#10;|>)" '"'
<xml_script> ::= "<script>//<![CDATA[\n" <code> "//]]></script>"
<xml_instruction> ::= r"<\?(php|xml-stylesheet|a)( [a-z]{1,4}| a>b| \?|)\?>"
<xml_comment> ::= "<!--" <comment_words> "-->"

<xml_doctype> ::= "<!DOCTYPE html" <external_id>? <internal_subset>? r"(>|>\n| >)"
<external_id> ::= <system_id> | <public_id>
<system_id> ::= " SYSTEM" <space> <system_literal>
<public_id> ::= ' PUBLIC "-//W3C//DTD XHTML 1.1//EN"' <space> <system_literal>
<system_literal> ::= r"(\x22[a-z]{1,3}\.dtd\x22|\x27[a-z]{1,3}\.dtd\x27)"
<internal_subset> ::= r" ?\[\n?" (<markup_declaration> r"(|| |\n)"){1,3} "]"
<markup_declaration> ::= <element_declaration> | <attribute_list> | <attribute_list> | <entity_declaration> | <notation_declaration> | <parameter_reference> | <xml_comment> | <xml_instruction>
<element_declaration> ::= "<!ELEMENT " <word> r" (EMPTY|ANY|\(#PCDATA\)|\(#PCDATA\|b\)\*|\(a,\(b\|c\)\+\)\?)>"
<attribute_list> ::= "<!ATTLIST " <word> <attribute_definition>{0,2} r" ?>"
<attribute_definition> ::= <space> <word> " " <attribute_type> <space> <attribute_default>
<attribute_type> ::= <named_type> | <enumeration> | <notation_type>
<named_type> ::= r"(CDATA|IDREF|ENTITY|NMTOKENS)"
<enumeration> ::= r"\(a( ?\| ?[b-z])?\)"
<notation_type> ::= "NOTATION (a)"
<attribute_default> ::= <required> | <implied> | <default_value> | <fixed_value>
<required> ::= "#REQUIRED"
<implied> ::= "#IMPLIED"
<default_value> ::= r"(\x22a\x22|\x27a\x27)"
<fixed_value> ::= "#FIXED " <default_value>
<entity_declaration> ::= <general_entity> | <parameter_entity> | <external_entity> | <unparsed_entity>
<general_entity> ::= "<!ENTITY " <word> <space> <entity_value> r" ?>"
<parameter_entity> ::= "<!ENTITY %" <space> <word> <space> <entity_value> ">"
<external_entity> ::= "<!ENTITY " <word> <external_id> ">"
<unparsed_entity> ::= "<!ENTITY " <word> <system_id> " NDATA " <word> ">"
<entity_value> ::= r"(\x22([a-z]{0,4}|&#160;|<b/>|\]>)\x22|\x27[a-z\x22]{0,4}\x27)"
<notation_declaration> ::= "<!NOTATION " <word> <external_id> ">"
<parameter_reference> ::= '<!ENTITY % p-1 "">%p-1;'

# What Microsoft Office and pages for Internet Explorer write

<office_html> ::= "<html>" <conditional_comment>{1,2} <word>
<conditional_comment> ::= <downlevel_hidden> | <downlevel_revealed> | <revealed_in_comments>
<downlevel_hidden> ::= "<!--[if " <condition> "]><xml>" <word> "</xml><![endif]-->"
<downlevel_revealed> ::= "<![if " <condition> "]>" <phrasing> <else_branch>? "<![endif]>"
<else_branch> ::= "<![else]>" <word>
<revealed_in_comments> ::= "<!--[if " <condition> "]><!-->" <text> "<!--<![endif]-->"
<condition> ::= r"(!IE|lt IE 9|gte mso 9|!supportLists|\(gt IE 5\)&\(lt IE 7\))"
