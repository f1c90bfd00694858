import re

import pytest

CALC = """\
grammar Calc;
options { caseInsensitive = true; }
program : statement+ EOF ;
statement : 'let' NAME '=' expr ';' # binding | 'do' expr ';' # effect ;
expr : expr '+' expr # sum | '+' expr # sign | expr '++' # step | NAME # name | NUMBER # number ;
NAME : LETTER LETTER? ;
NUMBER : [0-9]+ ;
fragment LETTER : [dol] ;
COMMENT : '#' ~[\\n]* -> channel(HIDDEN) ;
WS : [ \\n]+ -> skip ;
"""
_TOKENS = {"L": "let", "D": r"do", "N": "[dol]{1,2}", "0": "[0-9]+", "^": r"\+\+", "+": r"\+", "=": "=", ";": ";"}


def lexed(text):
    """As ANTLR does it: the longest match, and of two such the first."""
    kinds = ""
    while text := re.sub(r"\A([ \n]|#.*)+", "", text):
        matches = {kind: re.match(form, text, re.IGNORECASE) for kind, form in _TOKENS.items()}
        kind = max(matches, key=lambda kind: matches[kind].end() if matches[kind] else 0)
        kinds += kind
        text = text[matches[kind].end() :]
    return kinds


def test_tokens_lex_back_as_themselves(folder):
    spec = folder.load("Calc.g4", CALC)
    assert {"statement=binding", "expr=sum", "expr=step", "skipped=COMMENT"} <= spec.values
    texts = spec.of_each_value(count=25)
    for text in texts:
        assert re.fullmatch(r"((LN=|D)\+*[N0]\^*(\++[N0]\^*)*;)+", lexed(text)), text
    assert any("LET" in text for text in texts)
    assert max(map(len, texts)) < 400


def test_a_split_grammar_with_an_import_and_modes(folder):
    folder.write("imports/Digits.g4", "lexer grammar Digits;\nNUMBER : [0-9]+ ;\n")
    folder.write(
        "L.g4",
        "lexer grammar L;\nimport Digits;\nOPEN : '\"' -> pushMode(IN) ;\nWS : ' ' -> skip ;\n"
        "mode IN;\nTEXT : [a-z]+ ;\nHOLE : '$' [0-9] ;\nCLOSE : '\"' -> popMode ;\n",
    )
    parser = "parser grammar P;\noptions { tokenVocab = L; }\ns : NUMBER NUMBER OPEN TEXT HOLE CLOSE EOF ;\n"
    for text in folder.load("P.g4", parser).texts():
        assert re.fullmatch(r' *\d+ +\d+ *"[a-z]+\$\d" *', text)


def test_what_cannot_be_honoured_is_named_with_its_line(folder):
    text = "grammar G;\ntokens { INDENT }\ns : {ok()}? 'a'\n  | 'b' {act();}\n  | INDENT 'c' ;\n"
    spec = folder.load("G.g4", text)
    assert set(spec.texts()) == {"a", "b"}
    for expected in ("G.g4:3: predicates are not run", "G.g4:4: actions are not run", "G.g4:2: only code makes"):
        assert expected in spec.warnings
    assert ">c" in folder.load("g.fan", 'include("G.g4#s")\n<INDENT> ::= ">"\n').texts()
    misspelt = folder.load("h.fan", 'include("G.g4#s")\n<INDEN> ::= ">"\n')
    assert "h.fan:2: <INDEN> is not used, and replaces no rule. Did you mean `INDENT`?" in misspelt.warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grammar G;\ns : 'a'\nt : 'b' ;\n", "G.g4:3: not valid ANTLR 4"),
        ("grammar G;\n\ns : other ;\n", "G.g4:3: `other` is not defined"),
        ("parser grammar G;\noptions { tokenVocab = L; }\ns : A ;\n", "G.g4:2: L.g4 is not beside"),
        ("lexer grammar G;\nA : 'a' ;\n", "G.g4:1: there is no parser rule"),
        ("grammar G;\n" + "r : 'a' ;\n" * 20_001, "G.g4: the grammar has more rules than the limit"),
    ],
    ids=["syntax", "undefined", "no lexer", "no parser", "too many"],
)
def test_errors_have_the_cause_and_the_line(folder, text, message):
    assert folder.error("G.g4", text).startswith(message)


def test_skipped_text_that_ends_a_mode_is_written(folder):
    lexer = (
        "lexer grammar L;\nKEY : 'K' -> pushMode(LINE) ;\nmode LINE;\nTEXT : [A-Z]+ ;\nEND : '\\n' -> skip, popMode ;"
    )
    folder.write("L.g4", lexer)
    parser = "parser grammar P;\noptions { tokenVocab = L; }\ns : KEY TEXT KEY TEXT EOF ;\n"
    assert all(re.fullmatch(r"K[A-Z]+\nK[A-Z]+", text) for text in folder.load("P.g4", parser).texts())


def test_a_repeated_token_has_no_text_of_an_earlier_one(folder):
    assert "b" not in "".join(folder.load("G.g4", "grammar G;\ns : X+ ;\nB : 'b' ;\nX : [a-h] ;\n").texts())


def test_a_keyword_that_may_be_a_name_seldom_is_one(folder):
    spec = folder.load(
        "G.g4", "grammar G;\ns : any_name ;\nany_name : ID | soft ;\nsoft : 'do' | 'of' ;\nID : [x-z]+ ;\n"
    )
    assert sum(text in ("do", "of") for text in spec.texts(count=100)) < 10
    assert set(spec.texts("soft=of")) == {"of"}
