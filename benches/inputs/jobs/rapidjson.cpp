// Parses JSON and prints it again. The library's optional SSE code is off, as
// by default.
#include "job.h"
#include "rapidjson/document.h"
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"

static void job() {
  rapidjson::Document document;
  if (document.Parse(input).HasParseError())
    abort();
  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer> writer(text);
  document.Accept(writer), put(text.GetString(), text.GetSize());
}
