// Writes a PNG file's width and height, then its RGBA pixels, to another file.
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

int main(int count, char **paths) {
  int shape[3];
  void *pixels = stbi_load(paths[1], shape, shape + 1, shape + 2, 4);
  FILE *file = fopen(paths[2], "wb");
  return !pixels || !file || !fwrite(shape, sizeof *shape, 2, file) ||
         !fwrite(pixels, 4, shape[0] * shape[1], file) || fclose(file);
}
