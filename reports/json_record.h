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
void read(const Json& json, Grade& value);
void read(const Json& json, Severity& value);
void read(const Json& json, Counts& value);
void read(const Json& json, Trait& feature);  // From "NAME=VALUE". A condition holds its traits as objects.
inline void read(const Json& json, Json& value) { value = json; }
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

template <class T>
concept ListOfStrings = std::is_same_v<typename T::value_type, std::string>;

class Record {
 public:
  static Record writing(Json& target) { return {&target, nullptr}; }
  static Record reading(const Json& source) { return {nullptr, &source}; }

  // For an object that people edit by hand; call it first. A key that is not among these is taken for a typing mistake
  // and refused. Keys may be in any letter case, and one string stands for a list of one.
  void allow_only(std::initializer_list<std::string_view> keys);

  // Always written. A file may lack it.
  template <class T>
  void operator()(const char* key, T& member) {
    if (target_ != nullptr) {
      (*target_)[key] = written(member);
    } else if (const Json* found = find(key)) {
      if (ListOfStrings<T> && is_edited_by_hand_ && found->is_string()) {
        read_at(key, Json::array({*found}), member);
      } else {
        read_at(key, *found, member);
      }
    }
  }
  template <class T>
  void required(const char* key, T& member) {
    if (source_ != nullptr && !has(key)) throw Mismatch{"\"" + std::string(key) + "\" is missing"};
    (*this)(key, member);
  }
  // Not written if it is empty, false or zero.
  template <class T>
  void if_set(const char* key, T& member) {
    if (source_ != nullptr || member != T{}) (*this)(key, member);
  }
  template <class T>
  void if_set(const char* key, std::optional<T>& member) {
    if (has(key)) member.emplace();
    if (member) (*this)(key, *member);
  }
  bool is_reading() const { return source_ != nullptr; }
  // Whether the object that is being read has the key.
  bool has(const char* key) const { return source_ != nullptr && find(key) != nullptr; }

 private:
  const Json* find(const char* key) const;
  Record(Json* target, const Json* source) : target_(target), source_(source) {}

  Json* target_;
  const Json* source_;
  bool is_edited_by_hand_ = false;
};

template <class T>
concept HasFields = requires(Record& record, T& value) { fields(record, value); };
template <class T>
concept IsMap = requires { typename T::mapped_type; };

template <class T>
Json written(const T& value) {
  if constexpr (std::is_same_v<T, Status> || std::is_same_v<T, Grade> || std::is_same_v<T, Severity>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, Trait>) {
    return feature_text(value);
  } else if constexpr (std::is_same_v<T, Counts>) {
    return counts_json(value, true);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Json>) {
    return value;
  } else if constexpr (HasFields<T>) {
    Json json = Json::object();
    Record record = Record::writing(json);
    fields(record, const_cast<T&>(value));
    return json;
  } else if constexpr (IsMap<T>) {
    Json json = Json::object();
    for (const auto& [key, entry] : value) json[written(key).template get<std::string>()] = written(entry);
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
    for (auto entry = json.begin(); entry != json.end(); ++entry) {
      typename T::key_type key;
      read(entry.key(), key);
      read_at(entry.key(), *entry, value[key]);
    }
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
