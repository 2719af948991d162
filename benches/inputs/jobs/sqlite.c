// Runs an SQL script on a database in memory, and collects the rows it selects.

#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *stream, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++)
    fprintf(stream, "%s\n", values[i] ? values[i] : "");
  return 0;
}

size_t run_sql(const char *script, char **out) {
  size_t size;
  sqlite3 *database;
  FILE *stream = open_memstream(out, &size);
  if (!stream)
    return 0;
  int failed = sqlite3_open(":memory:", &database) ||
               sqlite3_exec(database, script, print_row, stream, NULL);
  sqlite3_close(database);
  return fclose(stream) || failed ? 0 : size;
}
