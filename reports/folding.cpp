#include "reports/folding.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "reports/cause.h"
#include "reports/ranking.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

// That of the repro, since further operators may join the finding.
std::string first_operator(const Finding& finding) {
  const bool has_repro = !finding.smallest.empty() || finding.ops.empty();
  return has_repro ? finding.smallest.substr(0, finding.smallest.find('(')) : finding.ops[0];
}

std::string family_or_operator(const Finding& finding) {
  return finding.family.empty() ? first_operator(finding) : finding.family;
}

std::string kind_key(const Finding& finding) {
  return fmt::format("{}\n{} {} {}", finding.backend, finding.reason, finding.known, is_postponed(finding));
}

// The words of a refusal that would be the same for another operator, type or shape. What it quotes is a name or a
// value from the model.
std::string lasting_words(const Finding& finding) {
  constexpr std::array<std::string_view, 7> types{"float", "double", "half", "bool", "int", "long", "unsigned"};
  const std::string op = absl::AsciiStrToLower(first_operator(finding));
  const auto is_incidental = [&](const std::string& word) {
    // LSTMCell is sent as an LSTM.
    return word.find_first_of("0123456789/") != std::string::npos || std::ranges::count(types, word) > 0 ||
           (word.size() > 2 && op.starts_with(word));
  };
  const std::string message = absl::AsciiStrToLower(std::string(error_message_of(finding))) + ' ';
  std::string words;
  std::string word;
  for (size_t at = 0; at < message.size(); ++at) {
    const auto letter = static_cast<unsigned char>(message[at]);
    if (absl::ascii_isalnum(letter) || letter == '_' || letter == '/' || letter >= 0x80) {
      word += message[at];
      continue;
    }
    if (letter == '\'' && word.empty()) {
      const size_t end = message.find_first_of("' ", at + 1);
      if (end != std::string::npos && message[end] == '\'') at = end;
    }
    if (!word.empty() && !is_incidental(word)) words += word + ' ';
    word.clear();
  }
  return words;
}

// The worst form speaks for all.
Finding one_bug_of(std::span<const Finding> members) {
  Finding all = *std::ranges::min_element(members, {}, &Finding::severity);
  for (const Finding& member : members) add_operators(all, member);
  all.id = members.front().id;
  all.met_while_shrinking = members.front().met_while_shrinking;
  return all;
}

Finding list_of(std::span<const Finding> members) {
  Finding all = members.front();
  std::set<std::string> ops;
  std::set<std::string> triggers;
  std::set<std::string> messages;
  for (const Finding& member : members) {
    ops.insert(member.ops.begin(), member.ops.end());
    triggers.insert(member.trigger);
    messages.insert(fold_key(member));
  }
  all.ops.assign(ops.begin(), ops.end());
  all.trigger = all.severity == Severity::lax
                    ? fmt::format("a model that breaks one of {}", counted(std::ssize(triggers), "rule"))
                    : fmt::format("{} with {}", counted(std::ssize(members), "form"),
                                  messages.size() == 1 ? "this message" : counted(std::ssize(messages), "message"));
  all.passes_if.clear();
  return all;
}

Finding folded(std::vector<Finding> members) {
  Finding all = fold_key(members.front()).empty() ? one_bug_of(members) : list_of(members);
  all.cases = 0;
  std::set<std::string> reasons;
  for (const Finding& member : members) {
    all.cases += member.cases;
    reasons.insert(member.known_reason);
  }
  if (reasons.size() > 1)
    all.known_reason += fmt::format(" (and {})", counted(std::ssize(reasons) - 1, "other reason"));
  all.members = std::move(members);
  return all;
}

}  // namespace

std::string fold_key(const Finding& finding) {
  if (finding.severity != Severity::lax && finding.severity != Severity::refusal) return "";
  return fmt::format("{} {}", kind_key(finding), finding.severity == Severity::refusal ? lasting_words(finding) : "");
}

// Only the first of a group gives it signatures, so no chain of likenesses draws in what is unlike that one.
std::string ListedIds::by_signature(const Finding& finding) {
  const auto [listed, is_new] = by_id_.try_emplace(finding.id, finding.id);
  if (!is_new) return listed->second;
  const auto key_of = [&](const std::string& signature) { return Key(finding.backend, finding.known, signature); };
  for (const std::string& signature : finding.signatures) {
    if (const auto first = by_signature_.find(key_of(signature)); first != by_signature_.end())
      return listed->second = first->second;
  }
  for (const std::string& signature : finding.signatures) by_signature_[key_of(signature)] = finding.id;
  return finding.id;
}

// A finding whose message is listed claims no operator. So the groups stay the same in whatever order they are folded.
std::string ListedIds::of(const Finding& finding) {
  const std::string key = fold_key(finding);
  if (key.empty()) return by_signature(finding);
  const auto [listed, is_new] = by_key_.try_emplace(key, finding.id);
  if (is_new && finding.severity == Severity::refusal) {
    const std::string subject = finding.has_edge_inputs ? "" : family_or_operator(finding);
    listed->second = by_subject_.try_emplace({kind_key(finding), subject}, finding.id).first->second;
  }
  return listed->second;
}

std::vector<Finding> fold(std::vector<Finding> findings) {
  ListedIds ids;
  std::map<std::string, size_t> places;
  std::vector<std::vector<Finding>> groups;
  for (Finding& finding : findings) {
    const auto [place, is_first] = places.try_emplace(ids.of(finding), groups.size());
    (is_first ? groups.emplace_back() : groups[place->second]).push_back(std::move(finding));
  }
  std::vector<Finding> listed;
  listed.reserve(groups.size());
  for (std::vector<Finding>& group : groups) {
    listed.push_back(group.size() == 1 ? std::move(group.front()) : folded(std::move(group)));
  }
  rank(listed);
  return listed;
}

std::span<const Finding> members_of(const Finding& finding) {
  return finding.members.empty() ? std::span(&finding, 1) : std::span(finding.members);
}

bool is_list(const Finding& finding) { return !finding.members.empty() && !fold_key(finding).empty(); }

bool share_a_signature(const Finding& a, const Finding& b) {
  return a.backend == b.backend && std::ranges::find_first_of(a.signatures, b.signatures) != a.signatures.end();
}

std::vector<Finding> unfold(std::span<const Finding> listed) {
  std::vector<Finding> findings;
  for (const Finding& finding : listed) std::ranges::copy(members_of(finding), std::back_inserter(findings));
  return findings;
}

}  // namespace assay::reports
