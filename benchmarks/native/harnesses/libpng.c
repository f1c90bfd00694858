/* Reads a PNG with libpng: its pixels, expanded, and its ancillary chunks. */
#include <stdlib.h>
#include <string.h>

#include "png.h"
#include "show.h"

struct input {
  const uint8_t *data;
  size_t left;
};

static void take(png_structp png, png_bytep into, size_t size) {
  struct input *input = png_get_io_ptr(png);
  if (size > input->left) png_error(png, "the file is cut short");
  memcpy(into, input->data, size);
  input->data += size;
  input->left -= size;
}

static void refuse(png_structp png, png_const_charp why) {
  printf("%s\n", why);
  png_longjmp(png, 1);
}

static void warn(png_structp png, png_const_charp why) { printf("warning %s\n", why); }

/* Or else damaged lengths, which ask for gigabytes, take nearly all of libFuzzer's time. */
static png_voidp allocate(png_structp png, png_alloc_size_t size) { return size > 1 << 20 ? NULL : malloc(size); }

static void release(png_structp png, png_voidp block) { free(block); }

static void show_colours(png_structp png, png_infop info) {
  png_fixed_point v[8];
  png_color_16p colour;
  png_color_8p bits;
  png_colorp palette;
  png_sPLT_tp suggested;
  png_uint_16p histogram;
  png_charp name;
  png_bytep bytes;
  png_uint_32 size;
  int count = 0, number;
  if (png_get_PLTE(png, info, &palette, &count)) show("PLTE", palette, count * sizeof *palette);
  if (png_get_hIST(png, info, &histogram)) show("hIST", histogram, count * sizeof *histogram);
  if (png_get_gAMA_fixed(png, info, v)) printf("gAMA %d\n", v[0]);
  if (png_get_cHRM_fixed(png, info, v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7)) show("cHRM", v, sizeof v);
  if (png_get_sRGB(png, info, &number)) printf("sRGB %d\n", number);
  if (png_get_iCCP(png, info, &name, &number, &bytes, &size)) show(name, bytes, size);
  if (png_get_sBIT(png, info, &bits)) show("sBIT", bits, sizeof *bits);
  if (png_get_bKGD(png, info, &colour)) printf("bKGD %d %d %d %d\n", colour->red, colour->green, colour->blue, colour->gray);
  for (int at = png_get_sPLT(png, info, &suggested); at--;)
    show(suggested[at].name, suggested[at].entries, suggested[at].nentries * sizeof *suggested->entries);
}

static void show_others(png_structp png, png_infop info) {
  png_uint_32 across, down, size;
  png_int_32 x, y;
  png_charp first, second;
  png_charpp parameters;
  png_timep time;
  png_textp texts;
  png_bytep bytes;
  int unit, count;
  if (png_get_pHYs(png, info, &across, &down, &unit)) printf("pHYs %u %u %d\n", across, down, unit);
  if (png_get_oFFs(png, info, &x, &y, &unit)) printf("oFFs %d %d %d\n", x, y, unit);
  if (png_get_sCAL_s(png, info, &unit, &first, &second)) printf("sCAL %d %s %s\n", unit, first, second);
  if (png_get_pCAL(png, info, &first, &x, &y, &unit, &count, &second, &parameters)) {
    printf("pCAL %s %d %d %d %s\n", first, x, y, unit, second);
    for (int at = 0; at < count; at++) printf("parameter %s\n", parameters[at]);
  }
  if (png_get_tIME(png, info, &time))
    printf("tIME %d %d %d %d %d %d\n", time->year, time->month, time->day, time->hour, time->minute, time->second);
  if (png_get_eXIf_1(png, info, &size, &bytes)) show("eXIf", bytes, size);
  for (int at = png_get_text(png, info, &texts, NULL); at--;) {
    show(texts[at].key, texts[at].text, strlen(texts[at].text));
    if (texts[at].lang) printf("language %s %s\n", texts[at].lang, texts[at].lang_key);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct input input = {data, size};
  png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, NULL, refuse, warn, NULL, allocate, release);
  png_infop info = png_create_info_struct(png);
  if (setjmp(png_jmpbuf(png))) {
    png_destroy_read_struct(&png, &info, NULL);
    return -1;
  }
  /* As in libpng's own harness: a fuzzer of bytes gets nowhere if checksums count. */
  png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
  png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
  png_set_user_limits(png, 128, 128);
  png_set_chunk_malloc_max(png, 1 << 16);
  png_set_read_fn(png, &input, take);
  png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
  printf("size %u %u %d\n", png_get_image_width(png, info), png_get_image_height(png, info), png_get_channels(png, info));
  for (png_uint_32 row = 0; row < png_get_image_height(png, info); row++)
    show("row", png_get_rows(png, info)[row], png_get_rowbytes(png, info));
  show_colours(png, info);
  show_others(png, info);
  png_destroy_read_struct(&png, &info, NULL);
  return 0;
}
