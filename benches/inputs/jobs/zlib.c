// Compresses with zlib at its default level.

#include <stdint.h>
#include <stdlib.h>
#include <zlib.h>

size_t zlib_deflate(const uint8_t *data, int size, uint8_t **out) {
  uLongf room = compressBound(size);
  *out = malloc(room);
  return *out && compress(*out, &room, data, size) == Z_OK ? room : 0;
}
