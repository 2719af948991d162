// Encodes an RGB image with libwebp.

#include <src/webp/encode.h>

size_t encode_lossy(const uint8_t *rgb, int width, int height, uint8_t **out) {
  return WebPEncodeRGB(rgb, width, height, width * 3, 75, out);
}

size_t encode_lossless(const uint8_t *rgb, int width, int height,
                       uint8_t **out) {
  return WebPEncodeLosslessRGB(rgb, width, height, width * 3, out);
}
