#include "engine/op/fields.h"

#include "engine/op/rule.h"
#include "engine/op/type_codes.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<AttributeValue>> kind_names{
    "an integer",       "a float",           "a string", "a list of integers",
    "a list of floats", "a list of strings", "a tensor", "a graph"};

template <class T>
bool stands_for_absent(const T& /*value*/) {
  return false;
}
template <class T>
bool stands_for_absent(const std::vector<T>& list) {
  return list.empty();
}

}  // namespace

template <class T>
void Fields::operator()(Name name, std::optional<T>& field) {
  std::optional<AttributeValue> value;
  if (field) value.emplace(std::in_place_type<T>, *field);
  exchange(name, value);
  if (!value) return;
  if (!std::holds_alternative<T>(*value)) {
    violate(rules::attribute, "attribute {} is {}, expected {}", name.text, kind_names[value->index()],
            kind_names[AttributeValue(T{}).index()]);
  }
  field = std::get<T>(std::move(*value));
}

template <class T>
void Fields::operator()(Name name, T& field) {
  std::optional<T> value;
  if (name.use == Use::required || !stands_for_absent(field)) value = field;
  (*this)(name, value);
  if (value) field = std::move(*value);
}

template void Fields::operator()(Name, int64_t&);
template void Fields::operator()(Name, float&);
template void Fields::operator()(Name, std::string&);
template void Fields::operator()(Name, Ints&);
template void Fields::operator()(Name, Floats&);
template void Fields::operator()(Name, Strings&);
template void Fields::operator()(Name, Tensor&);
template void Fields::operator()(Name, Subgraph&);
template void Fields::operator()(Name, std::optional<int64_t>&);
template void Fields::operator()(Name, std::optional<float>&);
template void Fields::operator()(Name, std::optional<std::string>&);
template void Fields::operator()(Name, std::optional<Ints>&);
template void Fields::operator()(Name, std::optional<Floats>&);
template void Fields::operator()(Name, std::optional<Tensor>&);

void Fields::operator()(Name name, bool& field) {
  int64_t value = field ? 1 : 0;
  (*this)(name, value);
  require(value == 0 || value == 1,
          rules::attribute.open_because("ONNX does not say what a flag other than 0 or 1 means"),
          "attribute {} is {}, expected 0 or 1", name.text, value);
  field = value == 1;
}

void Fields::operator()(Name name, DType& field) {
  name.role = Role::dtype;
  int64_t code = onnx_code(field);
  (*this)(name, code);
  field = attribute_dtype(name.text, code);
}

size_t Fields::choice(Name name, size_t present, std::span<const std::string_view> spellings) {
  std::string word(spellings[present]);
  (*this)(name, word);
  for (size_t i = 0; i < spellings.size(); ++i) {
    if (spellings[i] == word) return i;
  }
  violate(rules::attribute, "attribute {} is \"{}\", expected one of {}", name.text, word,
          join(Strings(spellings.begin(), spellings.end())));
}

}  // namespace assay
