# SMTP sessions, after RFC 5321, with SIZE (RFC 1870), 8BITMIME (RFC 6152), SMTPUTF8 (RFC 6531) and AUTH (RFC 4954).
# The server takes mail for any address, has no TLS, and knows the user "ada" with the password "secret".
# Commands that are out of turn or malformed are part of the spec, since the RFCs say how to answer them.

<start> ::= <Server:greeting> <connected>

# States

<connected> ::= <say_helo> <basic> | <say_ehlo> <extended> | <say_quit> \
    | (<any_time> | <say_rset> | <early_mail> | <early_rcpt> | <early_data> | <early_auth>) <connected>

<basic> ::= <say_mail> <basic_sender> | <leave> | (<any_time> | <say_rset> | <early_rcpt> | <early_data>) <basic>
<basic_sender> ::= <say_rcpt> <basic_recipient> | <say_rset> <basic> | <leave> \
    | (<any_time> | <nested_mail> | <early_data>) <basic_sender>
<basic_recipient> ::= (<transfer> | <say_rset>) <basic> | <leave> \
    | (<any_time> | <say_rcpt> | <nested_mail>) <basic_recipient>

<extended> ::= <open_mail> <extended_sender> | <log_in> <known> | <leave> \
    | (<any_time> | <say_rset> | <fail_to_log_in> | <early_rcpt> | <early_data>) <extended>
<extended_sender> ::= <say_rcpt> <extended_recipient> | <say_rset> <extended> | <leave> \
    | (<any_time> | <nested_mail> | <early_data>) <extended_sender>
<extended_recipient> ::= (<transfer> | <say_rset>) <extended> | <leave> \
    | (<any_time> | <say_rcpt> | <nested_mail>) <extended_recipient>

<known> ::= <open_mail> <known_sender> | <say_quit> \
    | (<any_time> | <say_rset> | <say_ehlo> | <second_auth> | <early_rcpt> | <early_data>) <known>
<known_sender> ::= <say_rcpt> <known_recipient> | (<say_rset> | <say_ehlo>) <known> | <say_quit> \
    | (<any_time> | <nested_mail> | <early_data>) <known_sender>
<known_recipient> ::= (<transfer> | <say_rset> | <say_ehlo>) <known> | <say_quit> \
    | (<any_time> | <say_rcpt> | <nested_mail>) <known_recipient>

# A second greeting ends the transaction, as RSET does.
<leave> ::= <say_helo> <basic> | <say_ehlo> <extended> | <say_quit>

# Exchanges

<say_helo> ::= <Client:helo> <Server:ok>
<say_ehlo> ::= <Client:ehlo> <Server:ok>
<say_mail> ::= <Client:mail> <Server:ok>
<open_mail> ::= (<Client:mail> | <Client:mail_extended>) <Server:ok>
<say_rcpt> ::= <Client:rcpt> <Server:ok>
<transfer> ::= <Client:data> <Server:go_ahead> (<Client:content> <Server:ok> | <Client:oversized> <Server:refusal>)
<say_rset> ::= <Client:rset> <Server:ok>
<say_quit> ::= <Client:quit> <Server:closing>
<any_time> ::= <Client:noop> <Server:ok> | (<Client:help> | <Client:vrfy>) <Server:answer> | <Client:wrong> <Server:refusal>

<early_mail> ::= <Client:mail> <Server:bad_sequence>
<nested_mail> ::= <Client:mail> <Server:bad_sequence>
<early_rcpt> ::= <Client:rcpt> <Server:bad_sequence>
<early_data> ::= <Client:data> <Server:bad_sequence>
<early_auth> ::= <Client:auth> <Server:bad_sequence>
<second_auth> ::= <Client:auth> <Server:bad_sequence>

<log_in> ::= (<Client:auth> | <Client:auth_plain> <Server:challenge> <Client:credentials> \
    | <name_user> <Client:password>) <Server:authenticated>
<name_user> ::= (<Client:auth_login> <Server:challenge> <Client:user> | <Client:auth_user>) <Server:challenge>
<fail_to_log_in> ::= (<Client:auth_wrong> \
    | (<Client:auth_plain> <Server:challenge> | <name_user>) <Client:wrong_answer> \
    | <Client:auth_login> <Server:challenge> <Client:cancel>) <Server:refusal>

# Commands

<helo> ::= r"HELO|helo" " " <domain> "\r\n"
<ehlo> ::= r"EHLO|ehlo" " " <host> "\r\n"
<mail> ::= r"MAIL FROM:|mail from:" <sender> "\r\n"
<mail_extended> ::= "MAIL FROM:" <sender> <parameters> "\r\n"
<rcpt> ::= r"RCPT TO:|rcpt to:" <recipient> "\r\n"
<data> ::= r"DATA|data" "\r\n"
<rset> ::= r"RSET|rset" "\r\n"
<quit> ::= r"QUIT|quit" "\r\n"
<noop> ::= "NOOP" (" " <atom>)? "\r\n"
<help> ::= "HELP" (" " <topic>)? "\r\n"
<vrfy> ::= "VRFY " <asked> "\r\n"

<topic> ::= "HELO" | "EHLO" | "MAIL" | "rcpt" | "DATA" | "AUTH" | "STARTTLS" | <atom>
<asked> ::= <atom> | <mailbox> | <path>
<sender> ::= <path> | <null_path>
<null_path> ::= "<>"
<recipient> ::= <path> | "<Postmaster>"
<path> ::= "<" <source_route>? <mailbox> ">"
<source_route> ::= "@" <domain> (",@" <domain>)* ":"
<mailbox> ::= <local_part> "@" <host>
<local_part> ::= <dot_string> | <quoted_string>
<dot_string> ::= <atom> ("." <atom>){0,2}
<atom> ::= r"[A-Za-z0-9][A-Za-z0-9!#$%&'*+/=?^_`{|}~-]{0,7}"
<quoted_string> ::= '"' <quoted>{1,4} '"'
<quoted> ::= <quoted_text> | <quoted_pair>
<quoted_text> ::= r"[ !#-\[\]-~]{1,4}"
<quoted_pair> ::= "\\" r"[ -~]"
<host> ::= <domain> | <ipv4_literal> | <ipv6_literal>
<domain> ::= r"([a-z0-9]{1,6}(-[a-z0-9]{1,3})?\.){0,2}" r"example|test"
<ipv4_literal> ::= "[192.0.2." r"1?[0-9]{1,2}" "]"
<ipv6_literal> ::= "[IPv6:2001:db8::" r"[0-9a-f]{1,4}" "]"

<parameters> ::= <size> <body>? <utf8>? | <body> <utf8>? | <utf8>
<size> ::= " SIZE=" r"[0-9]{1,3}"
<body> ::= " BODY=" ("7BIT" | "8BITMIME")
<utf8> ::= " SMTPUTF8"

# The text of a mail

<content> ::= <header>? <line>{0,5} ".\r\n"
<header> ::= "Subject: " <atom> "\r\n\r\n"
<line> ::= (<text> | <empty> | <stuffed> | <eight_bit> | <longest> | <bare_end>) "\r\n"
<text> ::= r"[ -\-/-~][ -~]{0,20}"
<empty> ::= ""
<stuffed> ::= ".." r"[ -~]{0,6}"
<eight_bit> ::= r"[a-z]{0,4}" "é" r"[a-z]{0,4}"
# With its end, a line may have 1,000 bytes, and a dot that is added for transparency.
<longest> ::= <a_thousand> | "." "." r"x{997}"
<a_thousand> ::= r"x{998}"
# Only CR LF ends a line, so none of this ends the mail.
<bare_end> ::= r"[a-z]{1,3}" r"\n|\r" r"(\.(\n|\r))?" r"[a-z]{1,3}"
<oversized> ::= <line>? (<overlong> | <too_much>) <line>? ".\r\n"
<overlong> ::= r"y{1001,1010}" r"(y{1200})?" "\r\n"
<too_much> ::= r"(z{900}\r\n){7}"

# Logging in

<auth> ::= "AUTH PLAIN " <plain> "\r\n"
<auth_plain> ::= "AUTH PLAIN\r\n"
<credentials> ::= <plain> "\r\n"
<plain> ::= <as_self> | <with_identity>
<as_self> ::= "AGFkYQBzZWNyZXQ="
<with_identity> ::= "YWRhAGFkYQBzZWNyZXQ="
<auth_login> ::= "AUTH LOGIN\r\n"
<auth_user> ::= "AUTH LOGIN YWRh\r\n"
<user> ::= "YWRh\r\n"
<password> ::= "c2VjcmV0\r\n"
<cancel> ::= "*\r\n"
<wrong_answer> ::= (<wrong_secret> | <abort>) "\r\n"
<abort> ::= "*"
<wrong_secret> ::= <other_password> | <other_text> | <not_base64> | <no_text>
<other_password> ::= "AGFkYQBndWVzcw=="
<other_text> ::= r"([A-Za-z0-9+/]{4}){1,3}"
<not_base64> ::= r"[a-z]{1,3}[!%][a-z]{0,3}"
<no_text> ::= "="
<auth_wrong> ::= "AUTH" <wrong_auth> "\r\n"
<wrong_auth> ::= " PLAIN " <wrong_secret> | " LOGIN " <not_base64> | <no_mechanism> | <unknown_mechanism> | <extra_word>
<no_mechanism> ::= ""
<unknown_mechanism> ::= " X-" r"[A-Z]{1,6}"
<extra_word> ::= " PLAIN YWRh YWRh"

# Commands that any state refuses

<wrong> ::= <fault> "\r\n"
<fault> ::= <unknown_verb> | <not_offered> | <empty> | <no_argument> | <extra_argument> | <long_command> \
    | <wrong_mail> | <wrong_rcpt> | <not_ascii>
<unknown_verb> ::= r"X[A-Z]{3}" (" " <atom>)?
<not_offered> ::= "EXPN " <atom> | "STARTTLS" | "TURN"
<no_argument> ::= "HELO" | "EHLO" | "MAIL" | "RCPT" | "VRFY"
<extra_argument> ::= ("RSET" | "QUIT" | "DATA" | "STARTTLS") " " <atom>
# A command may have 512 bytes.
<long_command> ::= "NOOP " r"n{560}" r"(n{600}){0,2}"
<not_ascii> ::= "é" <atom>
<wrong_mail> ::= "MAIL " (<path> | "FROM:" <broken_path>? | "FROM:" <path> " " <wrong_parameter>)
<wrong_rcpt> ::= "RCPT " (<path> | "TO:" <broken_path>? | "TO:" <path> " " <unknown_parameter>)
<broken_path> ::= "<" r"[a-z]{0,3}" "@" r"@?" ">"
<wrong_parameter> ::= <unknown_parameter> | <wrong_size> | <huge_size> | <wrong_body> | <utf8_with_value>
<unknown_parameter> ::= r"X[A-Z]{1,4}" ("=" r"[a-z]{0,3}")?
<wrong_size> ::= "SIZE" r"(=[a-z]{1,2})?"
<huge_size> ::= "SIZE=" r"[1-9][0-9]{9,19}"
<wrong_body> ::= "BODY=" r"[A-Z]{1,4}"
<utf8_with_value> ::= "SMTPUTF8=" r"[A-Z]{1,3}"

# Replies

<greeting> ::= ("220-" <words>)* "220 " <words>
<ok> ::= ("250-" <words>)* "250 " <words>
<answer> ::= (r"[25][0-9][0-9]-" <words>)* r"(21[14]|25[012]|50[124]|55[013]) " <words>
<go_ahead> ::= "354 " <words>
<challenge> ::= "334 " r"[A-Za-z0-9+/=]*" "\r\n"
<authenticated> ::= "235 " <words>
<closing> ::= "221 " <words>
<bad_sequence> ::= r"(503|554) " <words>
<refusal> ::= r"[45][0-9][0-9] " <words>
<words> ::= r"[^\r\n]*" "\r\n"
