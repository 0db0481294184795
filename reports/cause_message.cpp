#include "reports/cause_message.h"

#include <algorithm>
#include <array>

namespace assay::reports {
namespace {

constexpr size_t least_shared_words = 8;
// A runtime names the element type in its own way.
constexpr std::array<std::string_view, 10> element_type_words{"float", "double", "half", "bool",   "char",
                                                              "short", "int",    "long", "signed", "unsigned"};

// Those with a digit or a slash are numbers, types, paths, or names that the runtime has made up.
std::set<std::string> words_without_numbers(std::string_view message) {
  std::set<std::string> words;
  std::string word;
  for (size_t i = 0; i <= message.size(); ++i) {
    const auto letter = static_cast<unsigned char>(i < message.size() ? message[i] : ' ');
    if (std::isalnum(letter) != 0 || letter == '_' || letter == '/' || letter >= 0x80) {
      word += static_cast<char>(letter);
      continue;
    }
    if (!word.empty() && word.find_first_of("0123456789/") == std::string::npos) words.insert(word);
    word.clear();
  }
  return words;
}

// An optimiser names its new tensors and operators after old ones, as in "x_duplicated" and "FusedConv".
bool is_made_from(const std::string& word, const std::set<std::string>& names) {
  if (word.starts_with("Fused") && names.contains(word.substr(5))) return true;
  for (size_t at = word.find('_'); at != std::string::npos; at = word.find('_', at + 1)) {
    if (names.contains(word.substr(0, at)) || names.contains(word.substr(at + 1))) return true;
  }
  return names.contains(word);
}

}  // namespace

std::set<std::string> own_words(std::string_view message, const std::vector<std::string>& names) {
  std::set<std::string> words = words_without_numbers(message);
  if (words.empty()) return words;
  std::set<std::string> quoted;
  for (const std::string& name : names) quoted.merge(words_without_numbers(name));
  std::erase_if(words, [&](const std::string& word) {
    return std::ranges::count(element_type_words, word) > 0 || is_made_from(word, quoted);
  });
  return words;
}

bool say_the_same(Status status, const std::string& a, const std::string& b, const std::vector<std::string>& names) {
  if (status == Status::crash && a.substr(0, a.find('\n')) != b.substr(0, b.find('\n'))) return false;
  return a == b || own_words(a, names) == own_words(b, names);
}

bool say_much_the_same(Status status, const std::string& a, const std::string& b) {
  // The words of a worker's ending are ours, and would outweigh what the backend printed.
  if (status == Status::crash) return false;
  const std::set<std::string> first = words_without_numbers(a);
  const std::set<std::string> second = words_without_numbers(b);
  std::vector<std::string> shared;
  std::ranges::set_intersection(first, second, std::back_inserter(shared));
  return shared.size() >= least_shared_words && 2 * shared.size() >= std::min(first.size(), second.size());
}

}  // namespace assay::reports
