/* How the harnesses print. The race with libFuzzer puts a digest in the place of standard output. */
#include <stdint.h>
#include <stdio.h>

#ifndef PRINT
#define PRINT printf
#endif

static void show(const char *name, const void *start, size_t size) {
  const unsigned char *bytes = start;
  uint32_t digest = 2166136261u;
  for (size_t at = 0; at < size; at++) digest = (digest ^ bytes[at]) * 16777619u;
  PRINT("%s %zu %08x\n", name, size, digest);
}
