"""A small parser in C, with its spec and a libFuzzer harness."""

SPEC = r"""
<start> ::= <value>
<value> ::= <number> | <text> | <colour> | <flag>
<number> ::= "#" r"[0-9]{1,3}"
<text> ::= "'" r"[a-z]{0,5}"
<colour> ::= "$" r"[0-9a-f]{2}"
<flag> ::= "!" r"[yn]"
"""
C = "src/value.c"
PARSER = """\
#include <stdlib.h>
#include <string.h>

static int number(const char *data, int size) {
    int total = 0;
    for (int at = 0; at < size && at < 4; at++) total = total * 10 + data[at] - '0';
    return total;
}

static int text(const char *data, int size) {
    char *copy = malloc(size + 1);
    memcpy(copy, data, size);
    copy[size] = 0;
    int length = strlen(copy);
    free(copy);
    return length;
}

static int colour(const char *data, int size) {
    if (size != 2) return -1;
    return data[0] & 127;
}

int value(const char *data, int size) {
    if (size < 1) return -1;
    switch (data[0]) {
    case '#': return abs(number(data + 1, size - 1));
    case '$': return colour(data + 1, size - 1);
    case '!': return data[size - 1] == 'y';
    case '\\'': return text(data + 1, size - 1);
    }
    return -1;
}
"""
HARNESS = """\
#include <stdio.h>
int value(const char *data, int size);
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    int found = value(data, size);
    if (found < 0) return -1;
    printf("%d", found);
    return 0;
}
"""
CONFIG = """\
subjects:
  value:
    spec: value.fan
    fuzzer: read
    build: $CC $CFLAGS src/value.c fuzz/read.c $LIB_FUZZING_ENGINE -o $OUT/read
    sources: [src]
"""
FILES = {"value.fan": SPEC, C: PARSER, "fuzz/read.c": HARNESS, "compas.yml": CONFIG}
OVERFLOW = ("malloc(size + 1)", "malloc(size)", C)
