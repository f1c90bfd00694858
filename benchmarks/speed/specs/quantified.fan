# Bookings: each ends after it begins, all guests are adults, and one is a senior.

<start> ::= <booking>{2,6}
<booking> ::= <guest> "," <age> "," <first_day> "-" <last_day> "\n"
<guest> ::= <ascii_lowercase_letter>{2,8}
<age> ::= <digit>{2}
<first_day> ::= <digit>{2}
<last_day> ::= <digit>{2}

where forall <b> in <booking>: int(<b>.<first_day>) < int(<b>.<last_day>)
where forall <a> in <age>: int(<a>) >= 18
where exists <a> in <age>: int(<a>) >= 80
