# HTTP/1.1 connections, after RFC 9112, with the semantics of RFC 9110.
# The server answers every target, switches only to the protocol "echo", and opens any tunnel.
# A request's head, its body and each of its chunks are messages of their own.

<start> ::= <open>

# States

<open> ::= <exchange> <open> | <last_exchange> | <switch> <Client:opaque>* | <failure> | <hang_up>
<hang_up> ::= ""

<exchange> ::= <Client:get> <Server:response> \
    | <Client:download> <Server:response> \
    | <Client:head> <Server:bodiless> \
    | <sized_upload> <Server:response> \
    | <Client:chunked> <chunks> <Server:response> \
    | <Client:expecting> <Server:go_on> <chunks> <Server:response> \
    | <Client:offer> <Server:response> \
    | <Client:pipelined> <Server:response> <Server:response>
<sized_upload> ::= <Client:sized> <Client:body>
<chunks> ::= <Client:chunk>* <Client:last_chunk>
<last_exchange> ::= (<Client:closing> | <Client:old>) <Server:response>
<switch> ::= <Client:upgrade> <Server:switching> | <Client:connect> <Server:bodiless>
<failure> ::= (<Client:wrong_head> | <Client:chunked> <Client:chunk>* <Client:wrong_chunk>) <Server:refusal>

where forall <upload> in <sized_upload>: int(<upload>..<length>) == len(bytes(<upload>.<body>))

# Requests

<get> ::= <safe_line> <fields> <no_length>? <eol>
<download> ::= "GET " <streamed> " HTTP/1.1" <eol> <fields> <eol>
<head> ::= "HEAD " <any_target> " HTTP/1.1" <eol> <fields> <eol>
<sized> ::= <upload_line> <fields> r"Content-Length|content-length" ": " <length> <eol> <eol>
<chunked> ::= <upload_line> <fields> <coding> <eol>
<expecting> ::= <upload_line> <fields> "Expect: " r"100-continue|100-Continue" <eol> <coding> <eol>
<offer> ::= <safe_line> <fields> "Connection: upgrade" <eol> "Upgrade: " r"x[a-z]{1,4}" <eol> <eol>
<upgrade> ::= <safe_line> <fields> "Connection: upgrade" <eol> "Upgrade: echo" <eol> <eol>
<connect> ::= "CONNECT " <authority> " HTTP/1.1" <eol> <fields> <eol>
<closing> ::= <safe_line> <fields> "Connection: " (<token> <ows> "," <ows>)? r"close|Close" <eol> <eol>
<old> ::= "GET " <any_target> " HTTP/1.0" <eol> <host>? <field>{0,2} <keep_alive>? <eol>
<pipelined> ::= <get> <get>
<opaque> ::= <octets>

<safe_line> ::= (<safe_method> " " <target> | "OPTIONS *") " HTTP/1.1" <eol>
<safe_method> ::= "GET" | "DELETE" | "OPTIONS" | <own_method>
<own_method> ::= "X" <token>
<upload_line> ::= ("POST" | "PUT") " " <target> " HTTP/1.1" <eol>
<target> ::= <absolute>? <resource> <query>?
<absolute> ::= "http://" <authority>
# The bundled harness frames its response by these names.
<resource> ::= "/sized" | "/empty" | "/unchanged" | <other_path>
<streamed> ::= "/streamed"
<any_target> ::= <target> | <streamed>
<other_path> ::= r"(/([a-z0-9._~!$&'()*+,;=:@-]|%[0-9A-F]{2}){0,5}){1,2}"
<query> ::= "?" r"[a-z0-9=&/?]{0,8}"
<authority> ::= r"[a-z]{1,5}\.example|192\.0\.2\.[0-9]|\[2001:db8::[0-9]\]" ":" r"[1-9][0-9]{1,3}"

<fields> ::= <field>{0,2} <host> <field>{0,2}
<host> ::= r"Host|host|HOST" ": " <authority> <eol>
<no_length> ::= "Content-Length: " (<zero> | <zero_list> | <zero_twice>) <eol>
<zero> ::= r"0{1,3}"
<zero_list> ::= "0" <ows> "," <ows> "0"
<zero_twice> ::= "0" <eol> "Content-Length: 0"
<length> ::= r"[0-9]{1,3}"
<coding> ::= r"Transfer-Encoding|transfer-encoding" ": " r"chunked|Chunked" <eol>
<keep_alive> ::= "Connection: keep-alive" <eol>
<field> ::= <field_name> ":" <ows> <field_value>? <ows> <eol>
<field_name> ::= "Accept" | "Cookie" | "TE" | <own_name>
<own_name> ::= "X" <token>
<field_value> ::= <word> (<gap> <word>){0,2}
<word> ::= <visible> | <obs_text> | <quoted_string>
<gap> ::= <blanks> | <obs_fold>
<blanks> ::= r"[ \t]{1,2}"
<obs_fold> ::= "\r\n" r"[ \t]{1,2}"
<visible> ::= r"[!-~]{1,6}"
<obs_text> ::= rb"[\x80-\xff]{1,2}"
<quoted_string> ::= '"' r'([ !#-\[\]-~]|\\[ -~]){0,5}' '"'
<token> ::= r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,6}"
<ows> ::= r"[ \t]{0,2}"
# A recipient may take a lone LF for the end of a line of the head.
<eol> ::= r"\r\n|\r\n|\r\n|\r\n|\r\n|\r\n|\r\n|\n"

# Bodies

<body> ::= <octets>
<octets> ::= <plain_octets> | <any_octets> | <like_a_request>
<plain_octets> ::= rb"[a-z ]{1,20}"
<any_octets> ::= rb"[\x00-\xff]{1,40}"
<like_a_request> ::= b"0\r\n\r\nGET / HTTP/1.1\r\n\r\n"
<chunk> ::= rb"0*[1-9a-fA-F][0-9a-fA-F]*(;[^\r\n]*)?\r\n[\x00-\xff]+\r\n" := framed(bytes(<size_form>), bytes(<chunk_extensions>), bytes(<octets>))
<size_form> ::= <lower_hex> | <upper_hex> | <leading_zeros>
<lower_hex> ::= b"%x"
<upper_hex> ::= b"%X"
<leading_zeros> ::= b"%06x"
<chunk_extensions> ::= <extension>{0,2}
<extension> ::= ";" <token> ("=" (<token> | <quoted_string>))?
<last_chunk> ::= r"0{1,3}" <extension>? "\r\n" <trailer>{0,2} "\r\n"
<trailer> ::= <own_name> ": " <field_value>? "\r\n"

def framed(form, extensions, octets):
    # A mutated form may ask for a width of gigabytes, so only these three are filled in.
    for known in (b"%x", b"%X", b"%06x"):
        form = form.replace(known, known % len(octets))
    return form + extensions + b"\r\n" + octets + b"\r\n"

# What a server must refuse

<wrong_head> ::= <wrong_line> <eol> <host> <eol> | <upload_line> <wrong_fields> <eol> | <not_http> | <endless>
<wrong_line> ::= <no_version> | <wrong_version> | <space_in_target> | <control_in_target> | <wrong_method>
<no_version> ::= "GET /"
<wrong_version> ::= "GET / " r"http/1\.1|HTTP/1|HTTP/1\.1[0-9x ]"
<space_in_target> ::= "GET /a b HTTP/1.1"
<control_in_target> ::= "GET /" r"[\x00-\x08\x7f]" " HTTP/1.1"
<wrong_method> ::= r"G[(),/:]T" " / HTTP/1.1"
<wrong_fields> ::= <no_host> | <host> (<second_host> | <wrong_field> <eol>) | <leading_fold> <host>
<no_host> ::= <field>?
<second_host> ::= <host>
<leading_fold> ::= " " <field>
<wrong_field> ::= <space_before_colon> | <no_colon> | <nul_in_value> | <wrong_length> | <two_lengths> \
    | <unknown_coding> | <coding_twice>
<space_before_colon> ::= <own_name> " : " <visible>
<no_colon> ::= <own_name>
<nul_in_value> ::= <own_name> ": " <visible> r"[\x00\r]" <visible>
<wrong_length> ::= "Content-Length: " r"[-+][0-9]|0x[0-9]|[0-9] [0-9]|[0-9][a-z_][0-9]?|"
<two_lengths> ::= "Content-Length: 1" r", |\r\nContent-Length: " r"[2-9]"
<unknown_coding> ::= "Transfer-Encoding: " r"(chunked, )?x[a-z]{1,4}"
<coding_twice> ::= <coding> "Transfer-Encoding: chunked"
<not_http> ::= rb"\x16\x03[\x00-\xff]{2,8}" "\r\n\r\n"
# The bundled harness waits for no more than 4,096 bytes of a head.
<endless> ::= "GET / HTTP/1.1\r\nCookie: " r"(c{100}){42}"
<wrong_chunk> ::= <wrong_size> "\r\nx\r\n" | <wrong_ending> | "0\r\n" <no_colon> "\r\n\r\n"
<wrong_size> ::= r"[-+ ]1|0x1|1_|[g-z]|"
<wrong_ending> ::= "1\r\nx" r"[a-z\n][a-z\r\n]"

# Responses

<response> ::= <status_line> <reply_field>* "\r\n" <content>?
<bodiless> ::= <status_line> <reply_field>* "\r\n"
<status_line> ::= r"HTTP/1\.1 (2[0-9][0-9]|304) " <rest>
<go_on> ::= "HTTP/1.1 100 " <rest> <reply_field>* "\r\n"
<switching> ::= "HTTP/1.1 101 " <rest> <reply_field>* "\r\n"
<refusal> ::= r"HTTP/1\.1 (4[0-9][0-9]|501|505) " <rest> <reply_field>* "\r\n"
<reply_field> ::= r"[A-Za-z0-9-]+" ":" <rest>
<content> ::= <text> | (<reply_size> <text> "\r\n")* "0\r\n" <reply_field>* "\r\n"
<reply_size> ::= r"[0-9a-fA-F]+" "\r\n"
<text> ::= r"[^\r\n]*" "\n"
<rest> ::= r"[^\r\n]*" "\r\n"
