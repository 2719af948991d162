// Whole jobs, as a program would call stb_image and libwebp. Each returns the
// size of a new buffer that it leaves in `*out`, or 0 if it failed.

#include <stb/stb_image.h>
#include <stdint.h>
#include <webp/encode.h>

size_t decode_png(const uint8_t *png, int size, uint8_t **out) {
  int width, height, channels;
  *out = stbi_load_from_memory(png, size, &width, &height, &channels, 3);
  return *out ? (size_t)width * height * 3 : 0;
}

size_t encode_lossy(const uint8_t *rgb, int width, int height, uint8_t **out) {
  return WebPEncodeRGB(rgb, width, height, width * 3, 75, out);
}

size_t encode_lossless(const uint8_t *rgb, int width, int height,
                       uint8_t **out) {
  return WebPEncodeLosslessRGB(rgb, width, height, width * 3, out);
}
