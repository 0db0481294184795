#include "reports/known.h"

#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "reports/base64.h"

namespace assay::reports {
namespace {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;

constexpr int known_schema_version = 1;
constexpr int deepest_known_nesting = 16;

std::string lowered(std::string word) {
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return word;
}

Strings split(const std::string& joined, std::string_view separator) {
  Strings parts;
  for (size_t start = 0; start <= joined.size();) {
    const size_t end = std::min(joined.find(separator, start), joined.size());
    parts.push_back(joined.substr(start, end - start));
    start = end + separator.size();
  }
  return parts;
}

// Device names hold brackets and the like, so only `*` is special.
bool matches(const std::string& pattern, const std::string& word) {
  std::string escaped;
  for (const char letter : pattern) escaped += letter == '*' ? std::string("*") : std::string{'\\', letter};
  return fnmatch(lowered(escaped).c_str(), lowered(word).c_str(), 0) == 0;
}

// Windows PowerShell saves text as UTF-16. JSON has other letters than ASCII only in strings, where escapes serve.
std::string without_utf16(std::string_view text) {
  const bool is_big_endian = text.starts_with("\xFE\xFF");
  if (!is_big_endian && !text.starts_with("\xFF\xFE")) return std::string(text);
  std::string narrow;
  for (size_t at = 2; at + 1 < text.size(); at += 2) {
    const unsigned high = static_cast<unsigned char>(text[at + (is_big_endian ? 0 : 1)]);
    const unsigned low = static_cast<unsigned char>(text[at + (is_big_endian ? 1 : 0)]);
    std::array<char, 8> escape{static_cast<char>(low)};
    if (high != 0 || low >= 128) std::snprintf(escape.data(), escape.size(), "\\u%02x%02x", high, low);
    narrow += escape.data();
  }
  return narrow;
}

// A JSON object whose keys may be in any letter case, and must be among the given ones.
class Object {
 public:
  Object(const Json& json, std::string place, const Strings& keys) : place_(std::move(place)) {
    if (!json.is_object()) reject("expected an object");
    for (auto item = json.begin(); item != json.end(); ++item) {
      const std::string key = lowered(item.key());
      if (std::ranges::count(keys, key) == 0) reject_key(item.key(), keys);
      if (!values_.emplace(key, &item.value()).second) reject("the key '" + key + "' is given twice");
    }
  }

  const std::string& place() const { return place_; }
  bool has(const std::string& key) const { return values_.contains(key); }
  [[noreturn]] void reject(const std::string& why) const { throw std::invalid_argument(place_ + why); }

  const Json& at(const std::string& key, Json::value_t type, const std::string& kind) const {
    if (!has(key)) reject("the key '" + key + "' is missing");
    const Json& value = *values_.at(key);
    if (value.type() != type) reject("'" + key + "' must be " + kind);
    return value;
  }
  const Json& list(const std::string& key) const { return at(key, Json::value_t::array, "a list"); }

  std::string text(const std::string& key) const {
    std::string value = at(key, Json::value_t::string, "text");
    if (value.find_first_not_of(" \t\r\n") == std::string::npos) reject("'" + key + "' is empty");
    return value;
  }
  std::string text_or_none(const std::string& key) const {
    return has(key) ? at(key, Json::value_t::string, "text").get<std::string>() : "";
  }

  // One text stands for a list of one.
  Strings texts(const std::string& key) const {
    return has(key) && values_.at(key)->is_string() ? Strings{text(key)} : texts_in(list(key), key);
  }
  Strings texts_in(const Json& json, const std::string& key) const {
    if (!json.is_array() || !std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_string(); })) {
      reject("'" + key + "' must hold a list of texts");
    }
    return json.get<Strings>();
  }

  std::string bytes(const std::string& encoded, const std::string& key) const {
    std::optional<std::string> decoded = from_base64(encoded);
    if (!decoded) reject("'" + key + "' is not Base64");
    return std::move(*decoded);
  }

 private:
  [[noreturn]] void reject_key(const std::string& key, const Strings& keys) const {
    std::string message = "unknown key '" + key + "'; the keys are ";
    for (const std::string& known : keys) message += known + (&known == &keys.back() ? "" : ", ");
    reject(message);
  }

  std::string place_;
  std::map<std::string, const Json*> values_;
};

Trigger read_condition(const Json& json, const Object& entry) {
  const Object object(json, entry.place() + "conditions: ", {"needs", "at_least", "diagnosis"});
  Trigger trigger{.diagnosis = object.text_or_none("diagnosis")};
  for (const std::string& need : object.has("needs") ? object.texts("needs") : Strings()) trigger.needs.insert(need);
  if (!object.has("at_least")) return trigger;
  for (const auto& item : object.at("at_least", Json::value_t::object, "an object").items()) {
    if (!item.value().is_number_integer()) object.reject("'" + item.key() + "' must be a whole number");
    trigger.at_least[item.key()] = item.value();
  }
  return trigger;
}

EmbeddedCase read_case(const Json& json, const Object& entry) {
  const Object object(json, entry.place() + "repro: ", {"model", "inputs"});
  EmbeddedCase embedded{object.bytes(object.text("model"), "model")};
  for (const Json& set : object.list("inputs")) {
    Strings& tensors = embedded.inputs.emplace_back(object.texts_in(set, "inputs"));
    for (std::string& tensor : tensors) tensor = object.bytes(tensor, "inputs");
  }
  if (embedded.inputs.empty()) object.reject("'inputs' has no data set");
  return embedded;
}

Status read_status(const Object& entry) {
  const std::string word = lowered(entry.text("status"));
  for (const Status status : all_statuses) {
    if (is_failure(status) && name_of(status) == word) return status;
  }
  entry.reject("'status' must be fail, crash or timeout, not '" + word + "'");
}

KnownFailure read_entry(const Json& json, size_t number) {
  const bool has_id = json.is_object() && json.contains("id") && json["id"].is_string();
  const Object entry(json,
                     "entry " + std::to_string(number) + (has_id ? " (" + json["id"].get<std::string>() + "): " : ": "),
                     {"id", "because", "backend", "options", "version", "device", "driver", "isa", "ops", "status",
                      "reason", "smallest", "trigger", "conditions", "flaky", "repro"});
  KnownFailure failure{.id = entry.text("id"),
                       .because = entry.text("because"),
                       .backend = entry.text("backend"),
                       .options = entry.text_or_none("options"),
                       .ops = entry.texts("ops"),
                       .status = read_status(entry),
                       .reason = lowered(entry.text("reason")),
                       .smallest = entry.text_or_none("smallest"),
                       .trigger = entry.text_or_none("trigger")};
  for (const std::string_view name : scope_keys) {
    if (const std::string key(name); entry.has(key)) failure.scope[key] = entry.texts(key);
  }
  for (const Json& condition : entry.list("conditions")) failure.conditions.push_back(read_condition(condition, entry));
  if (failure.conditions.empty()) entry.reject("'conditions' is empty");
  if (entry.has("flaky")) failure.is_flaky = entry.at("flaky", Json::value_t::boolean, "true or false");
  if (!entry.has("repro")) return failure;
  for (const Json& embedded : entry.list("repro")) failure.repro.push_back(read_case(embedded, entry));
  return failure;
}

Json parse(const std::string& text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    if (depth > deepest_known_nesting) throw std::invalid_argument("it is nested too deeply");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    throw std::invalid_argument("it is not JSON: " + message.substr(message.find(' ') + 1, 200));
  }
}

Json condition_json(const Trigger& trigger) {
  Json json{{"needs", trigger.needs}};
  if (!trigger.at_least.empty()) json["at_least"] = trigger.at_least;
  if (!trigger.diagnosis.empty()) json["diagnosis"] = trigger.diagnosis;
  return json;
}

Json case_json(const EmbeddedCase& embedded) {
  std::vector<Strings> inputs = embedded.inputs;
  for (Strings& tensors : inputs) std::ranges::transform(tensors, tensors.begin(), to_base64);
  Json json;
  json["model"] = to_base64(embedded.model);
  json["inputs"] = inputs;
  return json;
}

Json entry_json(const KnownFailure& failure) {
  Json json;
  json["id"] = failure.id;
  json["because"] = failure.because;
  json["backend"] = failure.backend;
  if (!failure.options.empty()) json["options"] = failure.options;
  for (const auto& [key, patterns] : failure.scope)
    json[key] = patterns.size() == 1 ? Json(patterns[0]) : Json(patterns);
  json["ops"] = failure.ops;
  json["status"] = name_of(failure.status);
  json["reason"] = failure.reason;
  json["smallest"] = failure.smallest;
  json["trigger"] = failure.trigger;
  for (const Trigger& trigger : failure.conditions) json["conditions"].push_back(condition_json(trigger));
  if (failure.is_flaky) json["flaky"] = true;
  for (const EmbeddedCase& embedded : failure.repro) json["repro"].push_back(case_json(embedded));
  return json;
}

}  // namespace

bool KnownFailure::applies_to(const std::map<std::string, std::string>& description) const {
  const auto holds = [&](const std::string& key, const Strings& patterns, std::string_view separator) {
    const auto found = description.find(key);
    if (found == description.end()) return false;
    Strings words = split(found->second, separator);
    words.push_back(found->second);
    return std::ranges::find_first_of(patterns, words, matches) != patterns.end();
  };
  return holds("name", {backend}, "+") &&
         std::ranges::all_of(scope, [&](const auto& entry) { return holds(entry.first, entry.second, " + "); });
}

std::vector<KnownFailure> parse_known_failures(std::string_view text) {
  const std::string narrow = without_utf16(text);
  if (narrow.find_first_not_of(" \t\r\n", narrow.starts_with("\xEF\xBB\xBF") ? 3 : 0) == std::string::npos) return {};
  const Json json = parse(narrow);
  const Object file(json, "", {"schema_version", "known"});
  if (file.at("schema_version", Json::value_t::number_unsigned, "a whole number") != known_schema_version) {
    file.reject("this Assay reads only schema_version " + std::to_string(known_schema_version));
  }
  std::vector<KnownFailure> failures;
  for (const Json& entry : file.list("known")) failures.push_back(read_entry(entry, failures.size() + 1));
  return failures;
}

std::string to_json(const std::vector<KnownFailure>& failures) {
  Json json;
  json["schema_version"] = known_schema_version;
  json["known"] = Json::array();
  for (const KnownFailure& failure : failures) json["known"].push_back(entry_json(failure));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace assay::reports
