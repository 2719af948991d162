// Parses JSON and prints it again.
#include "job.h"
#include <json/json.h>
#include <memory>

static void job() {
  Json::Value document;
  std::unique_ptr<Json::CharReader> reader(
      Json::CharReaderBuilder().newCharReader());
  if (!reader->parse(input, input + input_size, &document, nullptr))
    abort();
  Json::StreamWriterBuilder writer;
  writer["indentation"] = "";
  std::string text = Json::writeString(writer, document);
  put(text.data(), text.size());
}
