/* How the harnesses print bytes. */
#include <stdint.h>
#include <stdio.h>

static void show(const char *name, const void *start, size_t size) {
  const unsigned char *bytes = start;
  uint32_t digest = 2166136261u;
  for (size_t at = 0; at < size; at++) digest = (digest ^ bytes[at]) * 16777619u;
  printf("%s %zu %08x\n", name, size, digest);
}
