#include "engine/base/limits.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/base/text.h"

namespace assay {
namespace {

struct Entry {
  std::string_view name;
  std::string_view unit;
  int64_t standard;
  int64_t ceiling;  // Beyond it, ids or byte counts would overflow, or the stack.
  int64_t value = standard;
};

constexpr int64_t kibi = 1 << 10;
constexpr int64_t mebi = 1 << 20;
constexpr int64_t gibi = 1 << 30;
constexpr int64_t pebi = mebi * gibi;
constexpr std::string_view suffixes = "KMG";

// In the order of Limit.
constinit std::array entries{
    Entry{"file", "bytes", 2 * gibi, pebi},           Entry{"rank", "dimensions", 32, kibi},
    Entry{"elements", "elements", gibi, pebi},        Entry{"nodes", "nodes", mebi, gibi},
    Entry{"nesting", "levels of nesting", 100, kibi}, Entry{"message", "bytes", 2 * gibi, pebi},
};

Entry& entry_of(Limit limit) { return entries.at(static_cast<size_t>(limit)); }

std::string abbreviated(int64_t value) {
  size_t steps = 0;
  for (; steps < suffixes.size() && value % kibi == 0; ++steps) value /= kibi;
  return text("{}{}", value, steps == 0 ? "" : suffixes.substr(steps - 1, 1));
}

}  // namespace

int64_t limit_of(Limit limit) { return entry_of(limit).value; }

bool is_within(Limit limit, uint64_t amount) { return amount <= static_cast<uint64_t>(limit_of(limit)); }

std::string past_limit(Limit limit, std::string_view subject, uint64_t amount) {
  const Entry& entry = entry_of(limit);
  return text("{} has {} {}, past the limit of {}; raise it with --limit {}=N", subject, amount, entry.unit,
              entry.value, entry.name);
}

void require_within(Limit limit, std::string_view subject, uint64_t amount) {
  if (!is_within(limit, amount)) throw PastLimit(past_limit(limit, subject, amount));
}

void set_limit(Limit limit, int64_t value) {
  Entry& entry = entry_of(limit);
  if (value < 1 || value > entry.ceiling) {
    throw BadInput(text("the limit {} must be from 1 to {}", entry.name, abbreviated(entry.ceiling)));
  }
  entry.value = value;
}

void set_limit(std::string_view name, int64_t value) {
  const auto* const found = std::ranges::find(entries, lower_case(name), &Entry::name);
  if (found == entries.end()) throw BadInput(text("unknown limit '{}'; the limits are {}", name, describe_limits()));
  set_limit(static_cast<Limit>(found - entries.begin()), value);
}

void set_limit(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  std::string_view number = equals == std::string_view::npos ? "" : assignment.substr(equals + 1);
  int64_t scale = 1;
  if (const size_t suffix = number.empty() ? suffixes.size() : lower_case(suffixes).find(lower_case(number).back());
      suffix < suffixes.size()) {
    scale <<= 10 * (suffix + 1);
    number.remove_suffix(1);
  }
  int64_t value = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error != std::errc{} || end != number.end() || __builtin_mul_overflow(value, scale, &value)) {
    throw BadInput(text("--limit {}: expected NAME=N, such as elements=4G", assignment));
  }
  set_limit(assignment.substr(0, equals), value);
}

std::map<std::string, int64_t> changed_limits() {
  std::map<std::string, int64_t> changed;
  for (const Entry& entry : entries) {
    if (entry.value != entry.standard) changed.emplace(entry.name, entry.value);
  }
  return changed;
}

void reset_limits() {
  for (Entry& entry : entries) entry.value = entry.standard;
}

std::string describe_limits() {
  std::vector<std::string> parts;
  parts.reserve(entries.size());
  for (const Entry& entry : entries) parts.push_back(text("{}={}", entry.name, abbreviated(entry.value)));
  return join(parts);
}

}  // namespace assay
