# Netstrings: each text stands behind its length.

<start> ::= <field>{1,4}
<field> ::= <length> ":" <text> ","
<length> ::= <digit>{1,2}
<text> ::= <ascii_lowercase_letter>{1,20}

where forall <f> in <field>: str(<f>.<length>) == str(len(str(<f>.<text>)))
