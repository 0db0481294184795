#include "backends/worker/spec.h"

#include <algorithm>
#include <charconv>

#include "backends/worker/builtin.h"
#include "backends/worker/spec_forms.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/opsets.h"

namespace assay {
namespace {

std::string_view trimmed(std::string_view word) {
  constexpr std::string_view blanks = " \t\r\n";
  word.remove_prefix(std::min(word.find_first_not_of(blanks), word.size()));
  return word.substr(0, word.find_last_not_of(blanks) + 1);
}

// Removes from `rest` all that comes before the first of `stops`, and returns it.
std::string_view take_until(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return trimmed(taken);
}

// A command keeps its commas. Only a plain ",name=", ",opset=" or ",precision=" at its very end is ours.
std::string_view take_command(std::string_view& rest) {
  std::string_view command = rest;
  for (size_t comma = command.rfind(','); comma != command.npos; comma = command.rfind(',')) {
    const std::string_view option = command.substr(comma + 1);
    const bool is_ours =
        option.starts_with("name=") || option.starts_with("opset=") || option.starts_with("precision=");
    if (!is_ours || option.find_first_of(" \t'\"") != option.npos) break;
    command = command.substr(0, comma);
  }
  rest.remove_prefix(command.size());
  return trimmed(command);
}

void add_option(BackendSpec& spec, std::string_view option) {
  const size_t equals = option.find('=');
  const std::string key = lower_case(trimmed(option.substr(0, equals)));
  const std::string_view value = equals == option.npos ? "" : trimmed(option.substr(equals + 1));
  if (key.empty() || value.empty()) {
    throw BadInput(text("backend '{}': the option '{}' is not of the form key=value", spec.typed, option));
  }
  if (!spec.options.emplace(key, value).second) {
    throw BadInput(text("backend '{}': the option '{}' is given twice", spec.typed, key));
  }
}

int64_t parse_opset(const BackendSpec& spec, const std::string& word) {
  int64_t opset = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), opset);
  if (error != std::errc{} || *end != '\0' || opset < oldest_export_opset || opset > newest_opset) {
    throw BadInput(text("backend '{}': opset={}: expected a number from {} to {}", spec.typed, word,
                        oldest_export_opset, newest_opset));
  }
  return opset;
}

std::string parse_precision(const BackendSpec& spec, const std::string& word) {
  const std::string name = lower_case(word);
  if (name != "f32" && name != "tf32" && name != "f16" && name != "bf16") {
    throw BadInput(text("backend '{}': precision={}: expected f32, tf32, f16 or bf16", spec.typed, word));
  }
  return name == "f32" ? "" : name;
}

void validate(const BackendSpec& spec, const SpecForm& form) {
  if (spec.argument.empty() != form.argument.empty()) {
    throw BadInput(text("backend '{}': write it as {}", spec.typed, form.usage()));
  }
  if (form.host == SpecForm::Host::plugin) return;
  for (const auto& [key, value] : spec.options) {
    if (std::ranges::count(form.options, key) == 0) reject_option(spec, key, form.options);
  }
}

}  // namespace

BackendSpec BackendSpec::parse(std::string_view text) {
  BackendSpec spec{.typed = std::string(text), .label = std::string(text)};
  std::string_view rest = trimmed(text);
  spec.name = lower_case(take_until(rest, ":,"));
  if (rest.starts_with(':')) {
    rest.remove_prefix(1);
    spec.argument = is_hosted_by(spec, SpecForm::Host::command) ? take_command(rest) : take_until(rest, ",");
  }
  while (!rest.empty()) {
    rest.remove_prefix(1);
    add_option(spec, take_until(rest, ","));
  }
  if (auto label = spec.options.extract("name")) spec.label = label.mapped();
  if (auto opset = spec.options.extract("opset")) spec.opset = parse_opset(spec, opset.mapped());
  if (auto precision = spec.options.extract("precision")) spec.precision = parse_precision(spec, precision.mapped());

  if (const SpecForm* form = find_spec_form(spec.name)) {
    validate(spec, *form);
  } else {
    validate_builtin_spec(spec);
    spec.kind = spec.name == "reference" ? Kind::reference : Kind::builtin;
  }
  return spec;
}

}  // namespace assay
