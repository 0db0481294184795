#include "reports/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/cause.h"
#include "reports/folding.h"

namespace assay::reports {
namespace {

// Of the character at the start of `words`; 0 if that is not UTF-8, or not allowed.
size_t length_of_first(std::string_view words) {
  const auto lead = static_cast<unsigned char>(words[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7F) || lead == '\n' || lead == '\t' ? 1 : 0;
  const size_t length = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
  if (length == 0 || length > words.size()) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((words[i] & 0xC0) != 0x80) return 0;
    code = code << 6U | (words[i] & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0xA0, 0x800, 0x10000};
  const bool is_forbidden = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  // Line and paragraph separators, and the controls that turn the direction of the text after them.
  const bool is_layout = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < least.at(length) || is_forbidden || is_layout ? 0 : length;
}

std::string value_or(const std::map<std::string, std::string>& values, const std::string& key,
                     const std::string& other) {
  const auto found = values.find(key);
  return found == values.end() ? other : found->second;
}

std::string symptom_words(const Finding& finding) {
  if (finding.status != Status::fail) return fmt::format("{} in {}", name_of(finding.status), finding.reason);
  const bool is_of_output = failed_with(finding, Failure::value) || failed_with(finding, Failure::shape) ||
                            failed_with(finding, Failure::type);
  return is_of_output ? "wrong " + finding.reason : finding.reason;
}

// Runtimes begin a message with a status and a place in their source, and end it with the reason.
std::string last_words(const Finding& finding) {
  constexpr size_t most_bytes = 100;
  const std::string_view message = error_message_of(finding);
  if (message.size() <= most_bytes) return std::string(message);
  return fmt::format("...{}", message.substr(std::min(message.size(), message.find(' ', message.size() - most_bytes))));
}

// A few of a long list, and how many more there are.
std::string first_few(std::vector<std::string> items, size_t count, std::string_view separator) {
  if (items.size() > count + 1) {
    const std::string rest = fmt::format("and {} more", grouped(static_cast<int64_t>(items.size() - count)));
    items.resize(count);
    items.push_back(rest);
  }
  return fmt::format("{}", fmt::join(items, separator));
}

// "Conv+Relu" are the nodes of one repro, and "Conv, Relu" fail each on its own.
std::string subject_words(const Finding& finding) {
  constexpr size_t most_operators = 3;
  if (finding.ops.empty()) return "Graphs";
  if (is_list(finding) || lists_separate_operators(finding)) return first_few(finding.ops, most_operators, ", ");
  return fmt::format("{}", fmt::join(finding.ops, "+"));
}

}  // namespace

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("+,-./:=@_").find(letter) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string readable(std::string_view words, size_t longest) {
  std::string result;
  while (!words.empty() && result.size() < longest) {
    const size_t length = length_of_first(words);
    result += length == 0 ? "\uFFFD" : words.substr(0, length);
    words.remove_prefix(std::max<size_t>(length, 1));
  }
  return words.empty() ? result : result + "...";
}

std::string one_line(std::string_view words, size_t longest) {
  std::string line = readable(words, longest);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string name_and_version(const BackendReport& backend) {
  const std::string version = value_or(backend.description, "version", "unknown");
  return version.empty() || version == "unknown" ? backend.label : backend.label + " " + version;
}

std::string arithmetic_words(const Support& support) {
  std::map<Grade, std::vector<std::string>> types;
  for (const auto& [type, grade] : support.looser_types) types[grade].push_back(type);
  std::vector<std::string> parts;
  parts.reserve(types.size());
  for (const auto& [grade, names] : types)
    parts.push_back(fmt::format("{} in {}", name_of(grade), fmt::join(names, ", ")));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string command_line(const Report& report) {
  std::string line = "assay";
  for (const std::string& word : report.command) line += " " + shell_word(word);
  return line;
}

std::string headline(const Report& report, const Finding& finding) {
  const BackendReport* backend = report.find_backend(finding.backend);
  return fmt::format("{} on {}: {}", subject_words(finding),
                     backend == nullptr ? finding.backend : name_and_version(*backend), symptom_words(finding));
}

std::string trait_words(const Trait& trait, bool names_operator) {
  std::string port = names_operator ? trait.op + '.' + trait.name : trait.name;
  switch (trait.kind) {
    using enum Trait::Kind;
    case setting:
    case attribute: return trait.value.empty() ? port : port + '=' + trait.value;
    case sign: return port + "<0";
    case output: return "output " + port;
    case constant: return port + " is a constant";
    case run_time_input: return port + " is an input";
    case zero_entry: return port + " holds 0";
    case entry: return port;
    case inputs: return port + " count";
    case rank: return port + " rank";
    case extent: return port + " extent";
    case axis_extent: return fmt::format("{}[{}]", port, trait.axis);
    case variant:
    case broadcast: return feature_text(trait);
    case size: return "size";
    case elements: return "elements";
    case empty_tensor: return "an empty tensor";
    case old_opset: return "an opset before 21";
    case shared_operand: return "one tensor read twice";
    case several_data_sets: return "two data sets";
    case changing_shapes: return "runs at different shapes";
    case symbolic_dimension: return "a symbolic dimension";
    case nan_values: return "NaN values";
    case infinite_values: return "infinity values";
    case negative_zeros: return "-0 values";
    case zeros: return "zero values";
    case subnormal_values: return "subnormal values";
    case large_values: return "large values";
    case negative_values: return "negative values";
    case inexact_values: return "inexact values";
    case fractions: return "fractional values";
    case unshrunk: return "unknown: the search for it could not be completed";
    case earlier_case: return "an earlier case in the same worker";
    case not_repeated: return "unknown: it did not fail again";
    case broken_rule: return "a model that breaks " + trait.value;
    case content: return "the file with the hash " + trait.value;
    case lower_precision: return "lower precision";
    case dtype:
    case unknown: break;
  }
  return trait.value;
}

std::string_view error_message_of(const Finding& finding) {
  return std::string_view(finding.detail).substr(0, finding.detail.find("\nthe backend printed:"));
}

std::vector<std::string> member_lines(const Finding& finding) {
  constexpr size_t longest_model = 120;
  std::vector<std::string> lines;
  lines.reserve(finding.members.size());
  for (const Finding& member : finding.members) {
    std::string line = is_list(finding) ? fmt::format("{}: {} ({})", subject_words(member), member.trigger, member.id)
                                        : fmt::format("{} ({})", one_line(member.smallest, longest_model), member.id);
    if (fold_key(member) != fold_key(finding.members.front())) line += fmt::format(": {}", last_words(member));
    lines.push_back(one_line(line));
  }
  return lines;
}

std::string badge(const Finding& finding) {
  std::string word(finding.known ? "known" : name_of(finding.status));
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return word;
}

std::string replay_command(const Report& report, const Finding& finding, std::string_view folder) {
  const BackendReport* backend = report.find_backend(finding.backend);
  if (finding.repro.empty() || backend == nullptr) return "";
  const std::string path =
      fmt::format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", finding.repro);
  return fmt::format("assay check {} --backend {}", shell_word(path),
                     shell_word(value_or(backend->description, "spec", backend->label)));
}

std::vector<Fact> facts_of(const Report& report, const Finding& finding, std::string_view folder) {
  constexpr size_t most_members = 8;
  std::vector<std::string> elsewhere;
  elsewhere.reserve(finding.elsewhere.size());
  for (const auto& [label, verdict] : finding.elsewhere) elsewhere.push_back(fmt::format("{} {}", label, verdict));
  std::vector<Fact> facts{
      {"because", finding.known_reason},
      {"severity", fmt::format("{}: {}", name_of(finding.severity), describe(finding.severity))},
      {"smallest", finding.smallest},
      {"values", finding.values},
      {"detail", finding.detail},
      {"trigger", finding.trigger},
      {"members", first_few(member_lines(finding), most_members, "\n")},
      {"passes if", fmt::format("{}", fmt::join(finding.passes_if, ", or "))},
      {"near miss", first_few({finding.changes.begin(), finding.changes.end()}, most_members, ", ")},
      {"cure", finding.switches.empty() ? "" : fmt::format("passes without {}", fmt::join(finding.switches, " and "))},
      {"note", fmt::format("{}", fmt::join(finding.notes, "\n"))},
      {"elsewhere", fmt::format("{}", fmt::join(elsewhere, ", "))},
      {"replay", replay_command(report, finding, folder)}};
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  for (Fact& fact : facts) fact.text = readable(fact.text);
  return facts;
}

std::string fact_line(const Fact& fact, std::string_view indent) {
  std::string line = fmt::format("{}{:<10} ", indent, fact.name);
  for (const char letter : fact.text)
    line += letter == '\n' ? fmt::format("\n{}{:11}", indent, "") : std::string(1, letter);
  return line;
}

std::string describe(const Report& report, const Finding& finding, std::string_view folder, size_t most_facts) {
  std::string lines = one_line(fmt::format("{}  {}    {}{}{}", badge(finding), headline(report, finding),
                                           counted(finding.cases, "case"), finding.first_case.empty() ? "" : ", first ",
                                           finding.first_case));
  std::vector<Fact> facts = facts_of(report, finding, folder);
  facts.resize(std::min(facts.size(), most_facts));
  for (const Fact& fact : facts) lines += "\n" + fact_line(fact, "  ");
  return lines;
}

std::vector<const Finding*> by_urgency(const Report& report) {
  std::vector<const Finding*> findings;
  for (const bool known : {false, true}) {
    for (const Finding& finding : report.findings) {
      if (finding.known == known) findings.push_back(&finding);
    }
  }
  return findings;
}

}  // namespace assay::reports
