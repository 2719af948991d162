// Compresses at the default level.
#include "job.h"
#include <zlib.h>

static void job(void) {
  uLongf size = ROOM;
  if (compress((Bytef *)output, &size, (Bytef *)input, input_size) != Z_OK)
    abort();
  output_size = size;
}
