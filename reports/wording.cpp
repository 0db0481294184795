#include "reports/wording.h"

#include <fmt/format.h>

#include <algorithm>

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
  return code < least.at(length) || is_forbidden ? 0 : length;
}

std::string value_or(const std::map<std::string, std::string>& values, const std::string& key,
                     const std::string& other) {
  const auto found = values.find(key);
  return found == values.end() ? other : found->second;
}

std::string symptom_words(const Finding& finding) {
  if (finding.status != Status::fail) return fmt::format("{} in {}", name_of(finding.status), finding.reason);
  const bool is_of_output = finding.reason == name_of(Failure::value) || finding.reason == name_of(Failure::shape) ||
                            finding.reason == name_of(Failure::type);
  return is_of_output ? "wrong " + finding.reason : finding.reason;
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

std::string name_and_version(const BackendReport& backend) {
  const std::string version = value_or(backend.description, "version", "unknown");
  return version.empty() || version == "unknown" ? backend.label : backend.label + " " + version;
}

std::string command_line(const Report& report) {
  std::string line = "assay";
  for (const std::string& word : report.command) line += " " + shell_word(word);
  return line;
}

std::string headline(const Report& report, const Finding& finding) {
  const BackendReport* backend = report.find_backend(finding.backend);
  return fmt::format("{} on {}: {}", fmt::join(finding.ops, "+"),
                     backend == nullptr ? finding.backend : name_and_version(*backend), symptom_words(finding));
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
  std::vector<std::string> elsewhere;
  elsewhere.reserve(finding.elsewhere.size());
  for (const auto& [label, verdict] : finding.elsewhere) elsewhere.push_back(fmt::format("{} {}", label, verdict));
  std::vector<Fact> facts{{"because", finding.known_reason},
                          {"smallest", finding.smallest},
                          {"values", finding.values},
                          {"detail", finding.detail},
                          {"trigger", finding.trigger},
                          {"passes if", fmt::format("{}", fmt::join(finding.passes_if, ", or "))},
                          {"note", fmt::format("{}", fmt::join(finding.notes, "\n"))},
                          {"elsewhere", fmt::format("{}", fmt::join(elsewhere, ", "))},
                          {"replay", replay_command(report, finding, folder)}};
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  for (Fact& fact : facts) fact.text = readable(fact.text);
  return facts;
}

std::string describe(const Report& report, const Finding& finding, std::string_view folder, size_t most_facts) {
  std::string lines = readable(fmt::format("{}  {}    {}{}{}", badge(finding), headline(report, finding),
                                           counted(finding.cases, "case"), finding.first_case.empty() ? "" : ", first ",
                                           finding.first_case));
  std::vector<Fact> facts = facts_of(report, finding, folder);
  facts.resize(std::min(facts.size(), most_facts));
  for (const Fact& fact : facts) {
    lines += fmt::format("\n  {:<10} ", fact.name);
    for (const char letter : fact.text) lines += letter == '\n' ? "\n             " : std::string(1, letter);
  }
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
