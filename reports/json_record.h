#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "reports/report.h"

// Ties structs to JSON objects. A struct names its members once, in `void fields(Record&, T&)`; reading and writing
// both go by that. Only this part's own sources include this.
namespace assay::reports {

using Json = nlohmann::ordered_json;

// What is wrong with a value, and where it is.
struct Mismatch {
  std::string problem;
  std::string path;
};

// Throws Mismatch.
Json parse_json(std::string_view text);
std::string dump_line(const Json& json);
// Indented, with each object or list that holds no other on one line.
std::string dump_page(const Json& json);

void expect(bool holds, const char* expected, const Json& found);

void read(const Json& json, std::string& value);
void read(const Json& json, bool& value);
void read(const Json& json, int64_t& value);  // No number in a report is negative.
void read(const Json& json, uint64_t& value);
void read(const Json& json, double& value);
void read(const Json& json, Status& value);
void read(const Json& json, Counts& value);
// With every status, or else without those that did not occur.
Json counts_json(const Counts& counts, bool with_zeros);

template <class T>
Json written(const T& value);
template <class T>
void read(const Json& json, T& value);

template <class T>
void read_at(std::string_view step, const Json& json, T& value) {
  try {
    read(json, value);
  } catch (Mismatch& mismatch) {
    mismatch.path.insert(0, "/" + std::string(step));
    throw;
  }
}

class Record {
 public:
  static Record writing(Json& target) { return {&target, nullptr}; }
  static Record reading(const Json& source) { return {nullptr, &source}; }

  // Always written. A file may lack it.
  template <class T>
  void operator()(const char* key, T& member) {
    if (target_ != nullptr) {
      (*target_)[key] = written(member);
    } else if (const auto found = source_->find(key); found != source_->end()) {
      read_at(key, *found, member);
    }
  }
  template <class T>
  void required(const char* key, T& member) {
    if (source_ != nullptr && !source_->contains(key)) throw Mismatch{"\"" + std::string(key) + "\" is missing"};
    (*this)(key, member);
  }
  // Not written if it is empty, false or zero.
  template <class T>
  void if_set(const char* key, T& member) {
    if (source_ != nullptr || member != T{}) (*this)(key, member);
  }
  bool is_reading() const { return source_ != nullptr; }

 private:
  Record(Json* target, const Json* source) : target_(target), source_(source) {}

  Json* target_;
  const Json* source_;
};

template <class T>
concept HasFields = requires(Record& record, T& value) { fields(record, value); };
template <class T>
concept IsMap = requires { typename T::mapped_type; };

template <class T>
Json written(const T& value) {
  if constexpr (std::is_same_v<T, Status>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, Counts>) {
    return counts_json(value, true);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (HasFields<T>) {
    Json json = Json::object();
    Record record = Record::writing(json);
    fields(record, const_cast<T&>(value));
    return json;
  } else if constexpr (IsMap<T>) {
    Json json = Json::object();
    for (const auto& [key, entry] : value) json[key] = written(entry);
    return json;
  } else {
    Json json = Json::array();
    for (const auto& entry : value) json.push_back(written(entry));
    return json;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (HasFields<T>) {
    expect(json.is_object(), "an object", json);
    Record record = Record::reading(json);
    fields(record, value);
  } else if constexpr (IsMap<T>) {
    expect(json.is_object(), "an object", json);
    for (auto entry = json.begin(); entry != json.end(); ++entry) read_at(entry.key(), *entry, value[entry.key()]);
  } else {
    expect(json.is_array(), "a list", json);
    for (size_t i = 0; i < json.size(); ++i) {
      typename T::value_type entry{};
      read_at(std::to_string(i), json[i], entry);
      value.insert(value.end(), std::move(entry));
    }
  }
}

}  // namespace assay::reports
