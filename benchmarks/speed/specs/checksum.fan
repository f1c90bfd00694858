# Records that end in the CRC-32 of their content.

import zlib

<start> ::= <record>{1,3}
<record> ::= <content> "*" <crc> "\n"
<content> ::= <kind> ("," <digit>{1,5}){1,4}
<kind> ::= "POS" | "VEL" | "TIME"
<crc> ::= r"[0-9a-f]{8}"

def crc(content):
    return "%08x" % zlib.crc32(str(content).encode())

where forall <r> in <record>: str(<r>.<crc>) == crc(<r>.<content>)
