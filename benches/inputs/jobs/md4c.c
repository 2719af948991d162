// Turns Markdown into HTML. Its runs are too short to gain, so it shows what
// the plugin costs.
#include "job.h"
#include "md4c-html.h"

static void sink(const MD_CHAR *text, MD_SIZE size, void *unused) {
  put(text, size);
}
static void job(void) {
  if (md_html(input, input_size, sink, 0, 0, 0))
    abort();
}
