#include "reports/json_record.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

namespace assay::reports {
namespace {

// Copying a Json recurses, so text that nests far deeper than any report is turned away before it is parsed.
constexpr int deepest_nesting = 64;
// Sums of counts must not overflow.
constexpr int64_t largest_number = int64_t{1} << 53;

void check_nesting(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (is_quoted && letter == '\\') ++i;
    if (letter == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > deepest_nesting) throw Mismatch{"it nests too deeply"};
  }
}

void append_page(std::string& page, const Json& json, size_t indent) {
  if (!json.is_structured() ||
      std::none_of(json.begin(), json.end(), [](const Json& entry) { return entry.is_structured(); })) {
    page += dump_line(json);
    return;
  }
  page += json.is_object() ? '{' : '[';
  for (auto entry = json.begin(); entry != json.end(); ++entry) {
    page.append(entry == json.begin() ? "\n" : ",\n").append(indent + 1, '\t');
    if (json.is_object()) page.append(dump_line(entry.key())).append(": ");
    append_page(page, *entry, indent + 1);
  }
  page.append("\n").append(indent, '\t') += json.is_object() ? '}' : ']';
}

}  // namespace

Json parse_json(std::string_view text) {
  check_nesting(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Mismatch{"not JSON: " + std::string(message.substr(message.find("] ") + 2, 200))};
  }
}

// What a backend prints, or a model names its layers, need not be UTF-8.
std::string dump_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string dump_page(const Json& json) {
  std::string page;
  append_page(page, json, 0);
  return page + '\n';
}

void Record::allow_only(std::initializer_list<std::string_view> keys) {
  if (source_ == nullptr) return;
  is_edited_by_hand_ = true;
  std::set<std::string> seen;
  for (auto entry = source_->begin(); entry != source_->end(); ++entry) {
    const std::string key = absl::AsciiStrToLower(entry.key());
    if (std::ranges::count(keys, key) == 0) {
      throw Mismatch{fmt::format("unknown key '{}'; the keys are {}", entry.key(), fmt::join(keys, ", "))};
    }
    if (!seen.insert(key).second) throw Mismatch{fmt::format("the key '{}' is given twice", key)};
  }
}

const Json* Record::find(const char* key) const {
  if (const auto found = source_->find(key); found != source_->end()) return &*found;
  if (!is_edited_by_hand_) return nullptr;
  for (auto entry = source_->begin(); entry != source_->end(); ++entry) {
    if (absl::EqualsIgnoreCase(entry.key(), key)) return &*entry;
  }
  return nullptr;
}

void expect(bool holds, const char* expected, const Json& found) {
  if (holds) return;
  const std::string what = found.is_structured() ? found.is_array() ? "a list" : "an object" : dump_line(found);
  throw Mismatch{"expected " + std::string(expected) + ", found " + what.substr(0, 60)};
}

void read(const Json& json, std::string& value) {
  expect(json.is_string(), "a string", json);
  value = json.get_ref<const std::string&>();
}

void read(const Json& json, bool& value) {
  expect(json.is_boolean(), "true or false", json);
  value = json.get<bool>();
}

void read(const Json& json, int64_t& value) {
  expect(json.is_number_unsigned() && json.get<uint64_t>() <= largest_number, "a count", json);
  value = json.get<int64_t>();
}

void read(const Json& json, uint64_t& value) {
  expect(json.is_number_unsigned(), "a whole number", json);
  value = json.get<uint64_t>();
}

void read(const Json& json, double& value) {
  // JSON has no infinity, so that is written as null.
  expect(json.is_number() || json.is_null(), "a number", json);
  value = json.is_null() ? std::numeric_limits<double>::infinity() : json.get<double>();
}

void read(const Json& json, Status& value) {
  const std::optional<Status> status =
      json.is_string() ? parse_status(json.get_ref<const std::string&>()) : std::nullopt;
  expect(status.has_value(), "a status, such as \"pass\"", json);
  value = *status;
}

void read(const Json& json, Trait& feature) {
  expect(json.is_string(), "a string", json);
  feature = parse_feature(json.get_ref<const std::string&>());
}

void read(const Json& json, Severity& value) {
  const auto* const found = std::ranges::find(severity_names, json.is_string() ? json.get<std::string>() : "");
  expect(found != severity_names.end(), "a severity", json);
  value = static_cast<Severity>(found - severity_names.begin());
}

void read(const Json& json, Grade& value) {
  const auto* const found =
      json.is_string() ? std::ranges::find(grade_names, json.get<std::string>()) : grade_names.end();
  expect(found != grade_names.end(), "standard, native16 or approximate", json);
  value = static_cast<Grade>(found - grade_names.begin());
}

void read(const Json& json, Counts& value) {
  expect(json.is_object(), "an object", json);
  Record record = Record::reading(json);
  for (const Status status : all_statuses) {
    int64_t count = 0;
    record(std::string(name_of(status)).c_str(), count);
    value.add(status, count);
  }
}

Json counts_json(const Counts& counts, bool with_zeros) {
  Json json = Json::object();
  for (const Status status : all_statuses) {
    if (with_zeros || counts[status] > 0) json[std::string(name_of(status))] = counts[status];
  }
  return json;
}

}  // namespace assay::reports
