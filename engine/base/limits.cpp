#include "engine/base/limits.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "engine/base/text.h"

namespace assay {
namespace {

struct Entry {
  std::string_view name;
  std::string_view unit;
  int64_t standard;
  int64_t ceiling;  // Beyond it, ids or byte counts would overflow, or the stack.
};

constexpr int64_t kibi = 1 << 10;
constexpr int64_t mebi = 1 << 20;
constexpr int64_t gibi = 1 << 30;
constexpr int64_t pebi = mebi * gibi;
constexpr std::string_view suffixes = "KMG";

// In the order of Limit.
constexpr std::array entries{
    Entry{"file", "bytes", 2 * gibi, pebi},           Entry{"rank", "dimensions", 32, kibi},
    Entry{"elements", "elements", gibi, pebi},        Entry{"nodes", "nodes", mebi, gibi},
    Entry{"nesting", "levels of nesting", 100, kibi}, Entry{"message", "bytes", 2 * gibi, pebi},
};

const Entry& entry_of(Limit limit) { return entries.at(static_cast<size_t>(limit)); }
Limit limit_for(const Entry& entry) { return static_cast<Limit>(&entry - entries.data()); }

thread_local Limits* scoped_limits = nullptr;

Limits& limits_of_this_thread() {
  static Limits of_process;
  return scoped_limits != nullptr ? *scoped_limits : of_process;
}

std::string abbreviated(int64_t value) {
  size_t steps = 0;
  for (; steps < suffixes.size() && value % kibi == 0; ++steps) value /= kibi;
  return text("{}{}", value, steps == 0 ? "" : suffixes.substr(steps - 1, 1));
}

}  // namespace

LimitScope::LimitScope(const Limits& limits) : limits_(limits), outer_(std::exchange(scoped_limits, &limits_)) {}
LimitScope::~LimitScope() { scoped_limits = outer_; }

const Limits& current_limits() { return limits_of_this_thread(); }
int64_t limit_of(Limit limit) { return current_limits()[limit]; }

bool is_within(Limit limit, uint64_t amount) { return amount <= static_cast<uint64_t>(limit_of(limit)); }

std::string past_limit(Limit limit, std::string_view subject, uint64_t amount) {
  const Entry& entry = entry_of(limit);
  return text("{} has {} {}, past the limit of {}; raise it with --limit {}=N", subject, amount, entry.unit,
              limit_of(limit), entry.name);
}

void require_within(Limit limit, std::string_view subject, uint64_t amount) {
  if (!is_within(limit, amount)) throw PastLimit(past_limit(limit, subject, amount));
}

Limits::Limits() { std::ranges::transform(entries, values_.begin(), &Entry::standard); }

void Limits::set(Limit limit, int64_t value) {
  const Entry& entry = entry_of(limit);
  if (value < 1 || value > entry.ceiling) {
    throw BadInput(text("the limit {} must be from 1 to {}", entry.name, abbreviated(entry.ceiling)));
  }
  values_.at(static_cast<size_t>(limit)) = value;
}

void Limits::set(std::string_view name, int64_t value) {
  const auto* const found = std::ranges::find(entries, lower_case(name), &Entry::name);
  if (found == entries.end()) throw BadInput(text("unknown limit '{}'; the limits are {}", name, describe_limits()));
  set(limit_for(*found), value);
}

void Limits::set(std::string_view assignment) {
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
  set(assignment.substr(0, equals), value);
}

void set_limit(Limit limit, int64_t value) { limits_of_this_thread().set(limit, value); }
void set_limit(std::string_view name, int64_t value) { limits_of_this_thread().set(name, value); }
void set_limit(std::string_view assignment) { limits_of_this_thread().set(assignment); }

std::map<std::string, int64_t> changed_limits() {
  std::map<std::string, int64_t> changed;
  for (const Entry& entry : entries) {
    if (const int64_t value = limit_of(limit_for(entry)); value != entry.standard) changed.emplace(entry.name, value);
  }
  return changed;
}

void reset_limits() { limits_of_this_thread() = {}; }

std::string describe_limits() {
  std::vector<std::string> parts;
  parts.reserve(entries.size());
  for (const Entry& entry : entries)
    parts.push_back(text("{}={}", entry.name, abbreviated(limit_of(limit_for(entry)))));
  return join(parts);
}

}  // namespace assay
