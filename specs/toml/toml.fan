# TOML 1.0.0 (https://toml.io/en/v1.0.0).
#
# Left out, because the standard lets a parser refuse them or Python's types cannot hold them:
# integers beyond 64 bits, leap seconds and the year 0000.

<start> ::= <any_bytes> := name_keys(<document>)
<any_bytes> ::= rb"[\x00-\xff]*"

# A branch that is written twice is drawn twice as often.
<document> ::= <only_lines> | <only_lines> | <with_tables> | <no_final_newline>
<only_lines> ::= <line>{1,3}
<with_tables> ::= <line>? <section>{1,2}
<no_final_newline> ::= <line>? <unterminated_line>
<line> ::= <pair_line> | <pair_line> | <pair_line> | <sibling_lines> | <comment_line> | <blank_line>
<pair_line> ::= <indent> <pair> <line_end>
<sibling_lines> ::= <first_sibling> <line_end> <next_sibling> <line_end> <forget>
<comment_line> ::= <indent> <comment> <newline>
<blank_line> ::= <indent> <newline>
<unterminated_line> ::= <last_pair> | <last_header> | <comment>
<last_pair> ::= <pair>
<last_header> ::= "[" <key> "]"
<line_end> ::= <newline> | <newline> | <padded_end>
<padded_end> ::= <ws> <comment>? <newline>
<newline> ::= <lf> | <lf> | <lf> | <crlf>
<lf> ::= "\n"
<crlf> ::= "\r\n"
<indent> ::= r"(|||||| |  |\t)"
<ws> ::= r"(||| | | |\t)"
<comment> ::= "#" <comment_text>
<comment_text> ::= <ascii_comment> | <unicode_comment>
<ascii_comment> ::= r"( [a-z]{1,6}|[\t -~]{0,6})"
<unicode_comment> ::= <non_ascii>
<non_ascii> ::= r"([\u00a1-\u024f]|[\u0080-\ud7ff\ue000-\ufdcf\ufdf0-\U0010ffff])"

# Keys. The first part of each has a number of its own, so no two can clash.

<pair> ::= <key> <equals> <value>
<equals> ::= r"( = | = | = |=|\t=\t)"
<key> ::= <simple_key> | <simple_key> | <dotted_key>
<simple_key> ::= <bare_key> | <bare_key> | <bare_key> | <quoted_key>
<bare_key> ::= r"([a-z]|[a-z]|[A-Za-z0-9_-]{0,3}[A-Za-z_-]|)" <number>
<quoted_key> ::= <basic_key> | <literal_key>
<basic_key> ::= '"' <basic_piece>? r"[a-z .]" <number> '"'
<literal_key> ::= "'" <literal_piece>? r"[a-z .]" <number> "'"
<dotted_key> ::= <simple_key> (<dot> <key_part>){1,2}
<dot> ::= r"(\.|\.|\.|\.| \. |\t\.)"
<key_part> ::= <word_key> | <quoted_key> | <empty_key> | <value_like_key>
<word_key> ::= r"[a-z]{1,4}"
<empty_key> ::= r"(\x22\x22|\x27\x27)"
<value_like_key> ::= r"(true|false|inf|nan|0|007|1e3|0x1F|-1|1979-05-27)"

# Two dotted keys that lead into one table.
<first_sibling> ::= <new_name> <dot> <simple_key> <equals> <value>
<next_sibling> ::= <recall> <dot> <key> <equals> <value>

# Tables

<section> ::= <table> | <array_of_tables> | <super_table_afterwards>
<table> ::= "[" <ws> <new_name> <ws> "]" <body> <child>? <forget>
<array_of_tables> ::= "[[" <ws> <new_name> <ws> "]]" <body> <child>? <next_element>? <forget>
<next_element> ::= "[[" <recall> "]]" <body> <child>? <next_element>?
<super_table_afterwards> ::= "[" <new_name> <dot> <key> "]" <body> "[" <recall> "]" <body> <forget>
<body> ::= <line_end> <line>?
<child> ::= <sub_table> | <sub_array_of_tables> | <table_under_dotted_key>
<sub_table> ::= "[" <child_name> "]" <body> <child>? <forget>
<sub_array_of_tables> ::= "[[" <child_name> "]]" <body> <next_element>? <forget>
<table_under_dotted_key> ::= <first_sibling> <line_end> "[" <recall_all> <dot> <simple_key> "]" <body> <forget>
<new_name> ::= <name_start> <key> <name_end>
<child_name> ::= <name_start> <recall> <dot> <simple_key> <name_end>

# Values

<value> ::= <string> | <integer> | <float> | <bool> | <date_time> | <array> | <inline_table>

<bool> ::= "true" | "false"

<array> ::= "[" <array_values>? <array_space>? "]"
<array_values> ::= <element> <next_value>{0,2} <trailing_comma>?
<next_value> ::= <comma> <element>
<element> ::= <array_space>? <value>
<comma> ::= r"(, |, |,| , )"
<trailing_comma> ::= r"(,|,| ,)"
<array_space> ::= <blanks> | <line_break> | <array_comment>
<blanks> ::= r"( |  |\t)"
<line_break> ::= <newline> <indent>
<array_comment> ::= <ws> <comment> <newline> <indent>

<inline_table> ::= "{" <ws> <inline_pairs>? <ws> "}"
<inline_pairs> ::= <one_pair> | <several_pairs> | <sibling_pairs>
<one_pair> ::= <pair>
<several_pairs> ::= <pair> (<comma> <pair>){1,2}
<sibling_pairs> ::= <first_sibling> <comma> <next_sibling> <forget>

<string> ::= <basic_string> | <literal_string> | <multiline_basic_string> | <multiline_literal_string>

<basic_string> ::= '"' <basic_piece>{0,3} '"'
<basic_piece> ::= <basic_text> | <escape> | <non_ascii>
<basic_text> ::= r"([a-z]{1,5}|[\t !\x23-\x5b\x5d-~]{1,4})"
<escape> ::= <short_escape> | <unicode_escape>
<short_escape> ::= <backspace> | <tab> | <linefeed> | <form_feed> | <carriage_return> | <quote> | <backslash>
<backspace> ::= "\\b"
<tab> ::= "\\t"
<linefeed> ::= "\\n"
<form_feed> ::= "\\f"
<carriage_return> ::= "\\r"
<quote> ::= '\\"'
<backslash> ::= "\\\\"
<unicode_escape> ::= <four_digits> | <eight_digits>
<four_digits> ::= "\\u" <bmp_scalar>
<eight_digits> ::= "\\U" <scalar>
<scalar> ::= <basic_plane> | <astral_plane>
<basic_plane> ::= "0000" <bmp_scalar>
<astral_plane> ::= r"(000[1-9a-fA-F][0-9a-fA-F]{4}|0010[0-9A-F]{4}|00010000|0010FFFF)"
<bmp_scalar> ::= r"(00[0-9a-fA-F]{2}|[0-9a-cA-CefEF][0-9a-fA-F]{3}|[dD][0-7][0-9a-f]{2}|(0000|007F|D7FF|E000|FFFF))"

<literal_string> ::= "'" <literal_piece>{0,2} "'"
<literal_piece> ::= <literal_text> | <literal_backslash> | <non_ascii>
<literal_text> ::= r"([a-z]{1,5}|[\t -&\x28-\x5b\x5d-~]{1,4})"
<literal_backslash> ::= r"\\[ntu\\]?"

<multiline_basic_string> ::= '"""' <newline>? <multiline_basic_piece>{0,3} <closing_quotes>? '"""'
<multiline_basic_piece> ::= <basic_piece> | <inner_newline> | <inner_quotes> | <line_ending_backslash>
<inner_newline> ::= r"[a-z]" <newline>
<inner_quotes> ::= r"\x22{1,2}[a-z ]"
<line_ending_backslash> ::= "\\" <blanks>? <newline> <blank_line>? <indent>
<closing_quotes> ::= <one_quote> | <two_quotes>
<one_quote> ::= '"'
<two_quotes> ::= '""'

<multiline_literal_string> ::= "'''" <newline>? <multiline_literal_piece>{0,3} <closing_apostrophes>? "'''"
<multiline_literal_piece> ::= <literal_piece> | <inner_newline> | <inner_apostrophes>
<inner_apostrophes> ::= r"\x27{1,2}[a-z ]"
<closing_apostrophes> ::= <one_apostrophe> | <two_apostrophes>
<one_apostrophe> ::= "'"
<two_apostrophes> ::= "''"

<integer> ::= <decimal> | <hexadecimal> | <octal> | <binary> | <integer_limit>
<decimal> ::= <sign>? <magnitude>
<sign> ::= "+" | "-"
<magnitude> ::= <zero> | <ungrouped> | <grouped>
<zero> ::= "0"
<ungrouped> ::= r"[1-9][0-9]{0,5}"
<grouped> ::= r"[1-9][0-9]{0,2}(_[0-9]{1,3}){1,3}"
<hexadecimal> ::= "0x" r"[0-9a-fA-F]{1,6}" <hexadecimal_group>?
<hexadecimal_group> ::= r"(_[0-9a-fA-F]{1,4}){1,2}"
<octal> ::= "0o" r"[0-7]{1,6}" <octal_group>?
<octal_group> ::= r"(_[0-7]{1,3}){1,2}"
<binary> ::= "0b" r"[01]{1,8}" <binary_group>?
<binary_group> ::= r"(_[01]{1,4}){1,2}"
<integer_limit> ::= r"(9223372036854775807|-9223372036854775808|9007199254740993|0x7FFFFFFFFFFFFFFF)"

<float> ::= <fractional> | <exponential> | <special_float>
<fractional> ::= <decimal> <fraction>
<exponential> ::= <decimal> <fraction>? <exponent>
<fraction> ::= r"\.([0-9]{1,3}|[0-9]{1,17})" <decimal_group>?
<exponent> ::= <exponent_mark> <sign>? r"[0-9]" <exponent_tail>?
<exponent_mark> ::= <lower_e> | <upper_e>
<lower_e> ::= "e"
<upper_e> ::= "E"
<exponent_tail> ::= r"_?[0-9]"
<decimal_group> ::= r"(_[0-9]{1,3}){1,2}"
<special_float> ::= <sign>? <non_finite>
<non_finite> ::= "inf" | "nan"

<date_time> ::= <offset_date_time> | <local_date_time> | <local_date> | <local_time>
<offset_date_time> ::= <date> <time_delimiter> <time> <offset>
<local_date_time> ::= <date> <time_delimiter> <time>
<local_date> ::= <date>
<local_time> ::= <time>
<date> ::= <ordinary_day> | <month_end> | <leap_day>
<ordinary_day> ::= <year> r"-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
<month_end> ::= <year> r"-((0[13578]|1[02])-(29|30|31)|(0[469]|11)-(29|30))"
<leap_day> ::= r"([0-9]{2}(0[48]|[2468][048]|[13579][26])|2000)-02-29"
<year> ::= r"(19[0-9]{2}|20[0-9]{2}|[0-9]{3}[1-9]|(0001|9999))"
<time_delimiter> ::= <upper_t> | <lower_t> | <space>
<upper_t> ::= "T"
<lower_t> ::= "t"
<space> ::= " "
<time> ::= r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]" <second_fraction>?
<second_fraction> ::= <up_to_microseconds> | <beyond_microseconds>
<up_to_microseconds> ::= r"\.[0-9]{1,6}"
<beyond_microseconds> ::= r"\.[0-9]{7,10}"
<offset> ::= <upper_z> | <lower_z> | <east> | <west> | <zero_offset>
<upper_z> ::= "Z"
<lower_z> ::= "z"
<east> ::= "+" <hours_and_minutes>
<west> ::= "-" <hours_and_minutes>
<zero_offset> ::= r"[+-]00:00"
<hours_and_minutes> ::= r"((0[1-9]|1[0-9]|2[0-3]):(00|30|[0-5][0-9])|00:[1-5][0-9])"

# Marks for name_keys(). They are Unicode noncharacters, which no other rule draws.

<number> ::= "\ufdd0"        # the next running number
<name_start> ::= "\ufdd1"    # the text from here ...
<name_end> ::= "\ufdd2"      # ... to here is a name to remember
<recall> ::= "\ufdd3"        # the latest name remembered
<recall_all> ::= "\ufdd4"    # the latest two: a table, and a dotted key in it
<forget> ::= "\ufdd5"        # drops the latest name

def name_keys(document):
    pieces = bytes(document).split(b"\xef\xb7")
    text = pieces[0]
    names = []
    count = 0
    start = 0
    for piece in pieces[1:]:
        mark = piece[:1]
        if mark == b"\x90":
            count += 1
            text += b"%d" % count
        elif mark == b"\x91":
            start = len(text)
        elif mark == b"\x92":
            names.append(text[start:])
        elif mark == b"\x93":
            text += b"".join(names[-1:])
        elif mark == b"\x94":
            text += b".".join(names[-2:])
        elif mark == b"\x95":
            names = names[:-1]
        else:
            text += b"\xef\xb7" + mark
        text += piece[1:]
    return text
