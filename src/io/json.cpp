#include "json.h"

#include <nlohmann/json.hpp>
#include <set>

#include "catalog.h"

namespace tenon::io {

namespace {

using JsonKind = JsonValue::Kind;

class JsonWalker final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonWalker(const char* what, const JsonVisitor& visit) : what_(what), visit_(visit) {}

  bool null() override { return emit({JsonKind::Null}); }
  bool boolean(bool /*value*/) override { return emit({JsonKind::Other}); }
  bool number_integer(std::int64_t /*negative*/) override { return emit({JsonKind::Other}); }
  bool number_unsigned(std::uint64_t value) override {
    const auto count = static_cast<std::int64_t>(value);
    return emit({count >= 0 ? JsonKind::Count : JsonKind::Other, {}, count});
  }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return emit({JsonKind::Other});
  }
  bool string(std::string& value) override { return emit({JsonKind::String, value}); }
  bool binary(binary_t& /*value*/) override { return emit({JsonKind::Other}); }

  bool start_object(std::size_t /*count*/) override { return open(JsonKind::Object); }
  bool start_array(std::size_t /*count*/) override { return open(JsonKind::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& name) override {
    if (!seen_.back().insert(name).second) fail("{} has the name {} twice", what_, in_quotes(name));
    path_.back() = name;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    fail("{} is not valid JSON, at its byte {}", what_, position);
  }

 private:
  bool emit(const JsonValue& value) const {
    visit_(path_, value);
    return true;
  }
  bool open(JsonKind kind) {
    if (path_.size() == kMaxNesting) fail("{} nests more than {} deep", what_, kMaxNesting);
    emit({kind});
    path_.emplace_back();
    seen_.emplace_back();
    return true;
  }
  bool close() {
    path_.pop_back();
    seen_.pop_back();
    return true;
  }

  const char* what_;
  const JsonVisitor& visit_;
  std::vector<std::string> path_;
  std::vector<std::set<std::string>> seen_;
};

}  // namespace

void visit_json(const char* what, std::string_view text, const JsonVisitor& visit) {
  JsonWalker walker(what, visit);
  nlohmann::json::sax_parse(text, &walker);
}

std::string json_string(const std::string& text) {
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    fail("the text {} is not UTF-8", in_quotes(text));
  }
}

}  // namespace tenon::io
