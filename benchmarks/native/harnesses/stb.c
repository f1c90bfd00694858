/* Reads a PNG or a JPEG with stb_image. */
#include <stdlib.h>

#include "show.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_SIMD
#define STBI_MAX_DIMENSIONS 128
/* Or else a damaged length costs a tenth of a second under AddressSanitizer. */
#define STBI_MALLOC(size) STBI_REALLOC(NULL, size)
#define STBI_REALLOC(old, size) ((size) > 1 << 20 ? NULL : realloc(old, size))
#define STBI_FREE free
#include "stb_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int width, height, channels;
  stbi_us *pixels = stbi_load_16_from_memory(data, (int)size, &width, &height, &channels, 0);
  if (!pixels) {
    printf("%s\n", stbi_failure_reason());
    return -1;
  }
  printf("size %d %d %d\n", width, height, channels);
  show("pixels", pixels, (size_t)width * height * channels * sizeof *pixels);
  stbi_image_free(pixels);
  return 0;
}
