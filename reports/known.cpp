#include "reports/known.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <iconv.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "reports/json_fields.h"

namespace assay::reports {
namespace {

using Strings = std::vector<std::string>;

constexpr int64_t known_schema_version = 1;

// Device names hold brackets and the like, so only `*` is special.
bool matches(const std::string& pattern, const std::string& word) {
  std::string escaped;
  for (const char letter : pattern) escaped += letter == '*' ? std::string("*") : std::string{'\\', letter};
  return fnmatch(absl::AsciiStrToLower(escaped).c_str(), absl::AsciiStrToLower(word).c_str(), 0) == 0;
}

// Windows PowerShell saves text as UTF-16, with a byte-order mark.
std::string as_utf8(std::string text) {
  if (!text.starts_with("\xFE\xFF") && !text.starts_with("\xFF\xFE")) return text;
  std::string converted(text.size() * 2, '\0');
  char* in = text.data();
  char* out = converted.data();
  size_t in_left = text.size();
  size_t out_left = converted.size();
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left != 0) throw Mismatch{"it starts as UTF-16 text, but is damaged"};
  converted.resize(converted.size() - out_left);
  return converted;
}

void required_text(Record& record, const char* key, std::string& text) {
  record.required(key, text);
  if (record.is_reading() && absl::StripAsciiWhitespace(text).empty())
    throw Mismatch{fmt::format("'{}' is empty", key)};
}

// A trigger and bounds as a known file holds them: with the keys of a report, but edited by hand.
struct StoredTrigger : Trigger {};
struct StoredBounds : Bounds {};

void fields(Record& record, StoredTrigger& trigger) {
  record.allow_only({"traits", "explained_by", "needs", "at_least", "diagnosis", "ops", "links", "switches", "lossy",
                     "error_order", "details"});
  reports::fields(record, static_cast<Trigger&>(trigger));
}

void fields(Record& record, StoredBounds& bounds) {
  record.allow_only({"worst_error", "messages", "passing_types", "passes_from", "cases"});
  reports::fields(record, static_cast<Bounds&>(bounds));
}

std::string from_base64(const std::string& text, const char* key) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) throw Mismatch{fmt::format("'{}' is not Base64", key)};
  return bytes;
}

void status_field(Record& record, Status& status) {
  std::string word(name_of(status));
  record.required("status", word);
  if (!record.is_reading()) return;
  const std::optional<Status> parsed = parse_status(absl::AsciiStrToLower(word));
  if (!parsed || !is_failure(*parsed)) throw Mismatch{"'status' must be fail, crash or timeout, not '" + word + "'"};
  status = *parsed;
}

void scope_fields(Record& record, std::map<std::string, Strings>& scope) {
  for (const std::string_view name : scope_keys) {
    const std::string key(name);
    if (!record.has(key.c_str()) && !scope.contains(key)) continue;
    Strings& patterns = scope[key];
    if (!record.is_reading() && patterns.size() == 1) {
      record(key.c_str(), patterns.front());
    } else {
      record(key.c_str(), patterns);
    }
  }
}

void cause_fields(Record& record, KnownFailure& failure) {
  std::vector<StoredTrigger> conditions;
  conditions.reserve(failure.conditions.size());
  for (const Trigger& trigger : failure.conditions) conditions.push_back({trigger});
  std::optional<StoredBounds> bounds;
  if (failure.bounds) bounds = {*failure.bounds};
  record.required("conditions", conditions);
  record.if_set("bounds", bounds);
  if (!record.is_reading()) return;
  if (conditions.empty()) throw Mismatch{"'conditions' is empty"};
  failure.conditions.assign(conditions.begin(), conditions.end());
  failure.bounds = bounds;
}

}  // namespace

void fields(Record& record, EmbeddedCase& embedded) {
  record.allow_only({"model", "inputs"});
  EmbeddedCase encoded{absl::Base64Escape(embedded.model), embedded.inputs};
  for (Strings& tensors : encoded.inputs) {
    for (std::string& tensor : tensors) tensor = absl::Base64Escape(tensor);
  }
  required_text(record, "model", encoded.model);
  record.required("inputs", encoded.inputs);
  if (!record.is_reading()) return;
  if (encoded.inputs.empty()) throw Mismatch{"'inputs' has no data set"};
  embedded = {from_base64(encoded.model, "model"), std::move(encoded.inputs)};
  for (Strings& tensors : embedded.inputs) {
    for (std::string& tensor : tensors) tensor = from_base64(tensor, "inputs");
  }
}

void fields(Record& record, KnownFailure& failure) {
  record.allow_only({"id", "because", "backend", "options", "version", "device", "driver", "isa", "ops", "status",
                     "reason", "smallest", "trigger", "conditions", "bounds", "flaky", "repro"});
  required_text(record, "id", failure.id);
  required_text(record, "because", failure.because);
  required_text(record, "backend", failure.backend);
  record.if_set("options", failure.options);
  scope_fields(record, failure.scope);
  record.required("ops", failure.ops);
  status_field(record, failure.status);
  required_text(record, "reason", failure.reason);
  if (record.is_reading()) absl::AsciiStrToLower(&failure.reason);
  record("smallest", failure.smallest);
  record("trigger", failure.trigger);
  cause_fields(record, failure);
  record.if_set("flaky", failure.is_flaky);
  record.if_set("repro", failure.repro);
}

namespace {

std::string describe_mismatch(const Mismatch& mismatch) {
  return (mismatch.path.empty() ? "" : "at " + mismatch.path + ": ") + mismatch.problem;
}

// People look for an entry by its id, so a message names that as well as its number.
KnownFailure read_entry(const Json& json, size_t number) {
  KnownFailure failure;
  try {
    read(json, failure);
  } catch (const Mismatch& mismatch) {
    const bool has_id = json.contains("id") && json["id"].is_string();
    throw Mismatch{fmt::format("entry {}{}: {}", number, has_id ? " (" + json["id"].get<std::string>() + ")" : "",
                               describe_mismatch(mismatch))};
  }
  return failure;
}

std::vector<KnownFailure> read_entries(const Json& json) {
  expect(json.is_object(), "an object", json);
  Record record = Record::reading(json);
  record.allow_only({"schema_version", "known"});
  int64_t version = 0;
  record.required("schema_version", version);
  if (version != known_schema_version) {
    throw Mismatch{fmt::format("this Assay reads only schema_version {}", known_schema_version)};
  }
  std::vector<Json> entries;
  record.required("known", entries);
  std::vector<KnownFailure> failures;
  failures.reserve(entries.size());
  for (const Json& entry : entries) failures.push_back(read_entry(entry, failures.size() + 1));
  return failures;
}

}  // namespace

bool KnownFailure::applies_to(const std::map<std::string, std::string>& description) const {
  const auto holds = [&](const std::string& key, const Strings& patterns, const char* separator) {
    const auto found = description.find(key);
    if (found == description.end()) return false;
    Strings words = absl::StrSplit(found->second, separator);
    words.push_back(found->second);
    return std::ranges::find_first_of(patterns, words, matches) != patterns.end();
  };
  return holds("name", {backend}, "+") &&
         std::ranges::all_of(scope, [&](const auto& entry) { return holds(entry.first, entry.second, " + "); });
}

std::vector<KnownFailure> parse_known_failures(std::string_view text) {
  try {
    const std::string utf8 = as_utf8(std::string(text));
    if (utf8.find_first_not_of(" \t\r\n", utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0) == std::string::npos) return {};
    return read_entries(parse_json(utf8));
  } catch (const Mismatch& mismatch) {
    throw std::invalid_argument(describe_mismatch(mismatch));
  }
}

std::string to_json(const std::vector<KnownFailure>& failures) {
  const Json json{{"schema_version", known_schema_version}, {"known", written(failures)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace assay::reports
