// Parses CSV, and writes it with every field quoted.
#include "csv.h"
#include "job.h"

static void field(void *text, size_t size, void *unused) {
  output_size += csv_write(output + output_size, 2 * size + 2, text, size),
      put(",", 1);
}
static void row(int end, void *unused) { output[output_size - 1] = '\n'; }

static void job(void) {
  struct csv_parser parser;
  csv_init(&parser, 0), csv_parse(&parser, input, input_size, field, row, 0);
  csv_fini(&parser, field, row, 0), csv_free(&parser);
}
