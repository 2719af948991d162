// Encodes an image as PNG. The input is its width and height, then RGBA pixels.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "job.h"
#include "stb_image_write.h"

static void sink(void *unused, void *bytes, int size) { put(bytes, size); }
static void job(void) {
  stbi_write_png_to_func(sink, 0, ((int *)input)[0], ((int *)input)[1], 4,
                         input + 8, 0);
}
