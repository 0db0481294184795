#pragma once

#include <algorithm>
#include <charconv>

#include "reports/result.h"

namespace assay::reports {

// Takes the place of a Record for a line just as Assay writes it: its fields in their order, with no space, no escape
// and only ASCII. A merge reads millions of those, and building a Json of each would take most of its time.
// It finds no fault; a line of any other form is left to the JSON parser.
class PlainLine {
 public:
  explicit PlainLine(std::string_view line) : rest_(line) {
    is_plain_ = std::ranges::all_of(line, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '\\'; });
  }

  template <class T>
  void operator()(std::string_view key, T& member) {
    if (take_key(key)) is_plain_ = take_value(member);
  }
  template <class T>
  void required(std::string_view key, T& member) {
    is_plain_ = take_key(key) && take_value(member);
  }
  template <class T>
  void if_set(std::string_view key, T& member) {
    (*this)(key, member);
  }
  static bool is_reading() { return true; }

  // If not, the members hold nothing of use.
  bool has_read_all() const { return is_plain_ && rest_ == "}"; }

 private:
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  bool take_key(std::string_view key) {
    const std::string_view before = rest_;
    const bool is_next = is_plain_ && take(is_first_ ? "{\"" : ",\"") && take(key) && take("\":");
    is_first_ = false;
    if (!is_next) rest_ = before;
    return is_next;
  }

  bool take_value(std::string& value) {
    const size_t end = take("\"") ? rest_.find('"') : std::string_view::npos;
    if (end == std::string_view::npos) return false;
    value = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return true;
  }

  bool take_value(bool& value) {
    value = take("true");
    return value || take("false");
  }

  bool take_value(double& value) {
    if (rest_.empty() || rest_[0] < '0' || rest_[0] > '9') return false;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(end - rest_.data());
    return error == std::errc();
  }

  bool take_value(Status& value) {
    std::string name;
    const std::optional<Status> status = take_value(name) ? parse_status(name) : std::nullopt;
    value = status.value_or(value);
    return status.has_value();
  }

  bool take_value(std::vector<std::string>& values) {
    if (!take("[")) return false;
    if (take("]")) return true;
    while (take_value(values.emplace_back())) {
      if (!take(",")) return take("]");
    }
    return false;
  }

  std::string_view rest_;
  bool is_plain_ = true;
  bool is_first_ = true;
};

}  // namespace assay::reports
