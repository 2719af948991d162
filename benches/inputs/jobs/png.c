// Decodes a PNG to RGB with stb_image.

#include <stb/stb_image.h>
#include <stdint.h>

size_t decode_png(const uint8_t *png, int size, uint8_t **out) {
  int width, height, channels;
  *out = stbi_load_from_memory(png, size, &width, &height, &channels, 3);
  return *out ? (size_t)width * height * 3 : 0;
}
