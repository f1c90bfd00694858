/* Prints a PNG file's default image, read with libpng, as JSON: its size, and each pixel as 8-bit RGBA.
 * Exit status 1 means that libpng refused the file.
 *
 *     cc -O1 -o read_png read_png.c -lpng
 */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_SIDE 4096

static void refuse(png_structp png, png_const_charp message) {
    (void)png;
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void ignore(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, refuse, ignore);
    png_infop info = png_create_info_struct(png);
    if (!file || !info) {
        fprintf(stderr, "usage: read_png FILE\n");
        return 2;
    }
    png_init_io(png, file);
    png_set_user_limits(png, LONGEST_SIDE, LONGEST_SIDE);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_STRIP_16 | PNG_TRANSFORM_GRAY_TO_RGB, NULL);

    unsigned width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    unsigned channels = png_get_channels(png, info);
    png_bytepp rows = png_get_rows(png, info);
    printf("{\"width\": %u, \"height\": %u, \"rgba\": [", width, height);
    for (unsigned y = 0; y < height; y++) {
        for (unsigned x = 0; x < width; x++) {
            png_bytep pixel = rows[y] + x * channels;
            unsigned alpha = channels == 4 ? pixel[3] : 255;
            printf("%s\"%02x%02x%02x%02x\"", x || y ? ", " : "", pixel[0], pixel[1], pixel[2], alpha);
        }
    }
    printf("]}\n");

    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    return 0;
}
