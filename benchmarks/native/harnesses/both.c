/* Our oracle for libFuzzer: each side is a library, and a difference between them ends the process. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int harness(const uint8_t *data, size_t size);
harness read_on_base, read_on_head;

static char printed[2][1 << 20];
static FILE *streams[2];
static int runs[2];

/* SIDE names the only one to run. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  const char *only = getenv("SIDE");
  runs[0] = !only || !strcmp(only, "base");
  runs[1] = !only || !strcmp(only, "head");
  for (int side = 0; side < 2; side++) streams[side] = fmemopen(printed[side], sizeof printed[side], "w");
  return 0;
}

/* How much it printed, or -1 for a refusal. */
static long run(int side, harness *read, const uint8_t *data, size_t size) {
  if (!runs[side]) return -1;
  stdout = streams[side];
  rewind(stdout);
  if (read(data, size) == -1) return -1;
  fflush(stdout);
  return ftell(stdout);
}

/* Refused inputs stay in the corpus, which they would not with a result of -1. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  long base = run(0, read_on_base, data, size);
  long head = run(1, read_on_head, data, size);
  if (runs[0] && runs[1] && (base != head || (base > 0 && memcmp(printed[0], printed[1], base)))) abort();
  return 0;
}
