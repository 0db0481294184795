// Variations that make a case's numbers plain.
#include <algorithm>
#include <cmath>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/triage/shrink/variation.h"

namespace assay::shrink {
namespace {

constexpr double plain_step = 0.125;
constexpr double highest_plain = 16;

bool is_plain(double value) {
  return value > 0 && value <= highest_plain && std::trunc(value / plain_step) == value / plain_step;
}

// The first of these that holds for a number is its class.
struct ValueClass {
  Trait::Kind kind;
  std::string_view name;
  bool is_decisive;
  bool (*holds)(double value, DType dtype);
  // A number as like it as can be outside the class. `plain` is one that differs from its neighbours.
  double (*cure)(double value, double plain);
};

double smallest_normal(DType dtype) {
  return dtype == DType::f16 ? 0x1p-14 : dtype == DType::f64 ? 0x1p-1022 : 0x1p-126;
}
double to_plain(double /*value*/, double plain) { return plain; }
double to_signed_plain(double value, double plain) { return std::copysign(plain, value); }

constexpr std::array value_classes{
    ValueClass{Trait::Kind::nan_values, "NaN", true, [](double x, DType) { return std::isnan(x); }, to_plain},
    ValueClass{Trait::Kind::infinite_values, "infinity", true, [](double x, DType) { return std::isinf(x); },
               to_signed_plain},
    ValueClass{Trait::Kind::negative_zeros, "-0", true, [](double x, DType) { return x == 0 && std::signbit(x); },
               [](double, double) { return 0.0; }},
    ValueClass{Trait::Kind::zeros, "zero", false, [](double x, DType) { return x == 0; },
               [](double, double) { return 1.0; }},
    ValueClass{Trait::Kind::subnormal_values, "subnormal", true,
               [](double x, DType t) { return std::abs(x) < smallest_normal(t); }, to_signed_plain},
    ValueClass{Trait::Kind::large_values, "large", true,
               [](double x, DType t) { return std::abs(x) > (is_float(t) ? highest_plain : 255); }, to_signed_plain},
    ValueClass{Trait::Kind::negative_values, "negative", false, [](double x, DType) { return x < 0; },
               [](double x, double) { return -x; }},
    ValueClass{Trait::Kind::inexact_values, "inexact", false,
               [](double x, DType t) { return is_float(t) && !is_plain(x); },
               [](double x, double) { return std::max(plain_step, std::round(x / plain_step) * plain_step); }},
};

const ValueClass* class_of(double value, DType dtype) {
  const auto* found = std::ranges::find_if(value_classes, [&](const auto& entry) { return entry.holds(value, dtype); });
  return found == value_classes.end() ? nullptr : found;
}

struct Element {
  double value;
  double plain;  // A whole number from 1 to 13.
  DType dtype;
  int64_t position;
};
using Rewrite = std::function<std::optional<double>(const Element&)>;

Edit rewrite(const Strings& tensors, const Rewrite& change) {
  return [=](Case& edited) {
    // Chosen numbers are no longer independent draws.
    edited.model.edit().metadata.erase(std::string(independent_operands_key));
    const Strings all = given_names(edited);
    for (const std::string& name : tensors) {
      // Each tensor and each data set starts at another number, so that a mix-up of two shows.
      const auto index = static_cast<size_t>(std::ranges::find(all, name) - all.begin());
      const size_t set_stride = port_reading(edited, name).port.is_static ? 0 : 5;
      change_given(edited, name, [&](Tensor& tensor, size_t set) {
        const int64_t count = tensor.size();
        for (int64_t i = 0; i < count; ++i) {
          const auto plain = static_cast<double>((i + 2 * index + set * set_stride) % 13 + 1);
          const std::optional<double> value = change({tensor.real(i), plain, tensor.dtype(), i});
          if (value && is_float(tensor.dtype())) tensor.set_real(i, *value);
          if (value && !is_float(tensor.dtype())) tensor.set_integer(i, std::llround(*value));
        }
      });
    }
  };
}

template <class Test>
bool holds_any(const Case& source, const Strings& tensors, const Test& test) {
  for (const std::string& name : tensors) {
    for (const Tensor& tensor : given_values(source, name)) {
      const int64_t count = tensor.size();
      for (int64_t i = 0; i < count; ++i) {
        if (test(tensor.real(i), tensor.dtype())) return true;
      }
    }
  }
  return false;
}

bool is_unusual(double value, DType /*dtype*/) { return !is_plain(value); }

// Indices and lengths are apart from data: most numbers are invalid for them.
enum class Content { data, indices };

Strings tensors_with(const Case& source, Content content) {
  Strings names;
  for (const std::string& name : given_names(source)) {
    const DType dtype = find_given(source, name)->dtype();
    const Port port = port_reading(source, name).port;
    if (dtype == DType::boolean || (port.is_static && !is_float(dtype))) continue;
    if ((port.is_checked && !is_float(dtype)) == (content == Content::indices)) names.push_back(name);
  }
  return names;
}

// Whole numbers read best, but they saturate gates and exponentials, where eighths do not.
void add_plain_steps(Variations& all, const Strings& tensors) {
  for (const double scale : {1.0, plain_step}) {
    all.push_back(
        {.apply = rewrite(tensors, [=](const Element& e) { return is_float(e.dtype) ? e.plain * scale : e.plain; })});
  }
}

void add_index_steps(Variations& all, const Case& source, const std::string& tensor) {
  const NodePort port = port_reading(source, tensor);
  const std::string name = port.label(source);
  if (holds_any(source, {tensor}, [](double x, DType) { return x < 0; })) {
    all.push_back({HeldTrait{port.trait(Trait::Kind::sign, "negative"), true}, name + " is not negative",
                   rewrite({tensor}, [](const Element& e) { return e.value < 0 ? -e.value - 1 : e.value; })});
  }
  if (holds_any(source, {tensor}, [](double x, DType) { return x == 0; })) {
    all.push_back({HeldTrait{port.trait(Trait::Kind::zero_entry), true}, name + " holds no 0",
                   rewrite({tensor}, [](const Element& e) { return e.value == 0 ? 1 : e.value; })});
  }
}

// To this many significant digits.
double rounded(double value, int digits) { return std::strtod(text("{:.{}g}", value, digits).c_str(), nullptr); }

constexpr std::array rounded_digits{1, 3};
constexpr int64_t most_rounded_elements = 1024;

// How many of the roundings would change a number.
int64_t digit_complexity(const Tensor& tensor) {
  if (!is_float(tensor.dtype()) || tensor.size() > most_rounded_elements) return 0;
  int64_t sum = 0;
  Tensor stored(TensorType{tensor.dtype(), {}});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.real(i);
    if (is_plain(value) || !std::isfinite(value)) continue;
    for (const int digits : rounded_digits) {
      stored.set_real(0, rounded(value, digits));
      sum += stored.real(0) == value ? 0 : 1;
    }
  }
  return sum;
}

}  // namespace

Ints value_complexity(const Case& source) {
  Ints counts(value_classes.size() + 3);
  const Strings data = tensors_with(source, Content::data);
  holds_any(source, data, [&](double value, DType dtype) {
    const ValueClass* kind = is_plain(value) ? nullptr : class_of(value, dtype);
    if (kind != nullptr) ++counts[kind - value_classes.data()];
    if (kind == nullptr && !is_plain(value)) ++counts.back();
    return false;
  });
  // A negative index may well become 0.
  holds_any(source, tensors_with(source, Content::indices), [&](double value, DType /*dtype*/) {
    if (value <= 0) ++counts[value_classes.size() + (value < 0 ? 0 : 1)];
    return false;
  });
  for (const std::string& name : data) {
    for (const Tensor& tensor : given_values(source, name)) counts.back() += digit_complexity(tensor);
  }
  return counts;
}

Variations value_variations(const Case& source) {
  Variations all;
  const Strings data = tensors_with(source, Content::data);
  // One pass, since every failing case comes through here.
  std::array<bool, value_classes.size()> is_present{};
  bool has_unusual = false;
  holds_any(source, data, [&](double value, DType dtype) {
    if (is_plain(value)) return false;
    has_unusual = true;
    if (const ValueClass* kind = class_of(value, dtype)) is_present[kind - value_classes.data()] = true;
    return false;
  });
  if (has_unusual) add_plain_steps(all, data);
  for (const ValueClass& kind : value_classes) {
    const auto is_member = [&kind](double value, DType dtype) { return class_of(value, dtype) == &kind; };
    if (!is_present[&kind - value_classes.data()]) continue;
    all.push_back({HeldTrait{{kind.kind}, kind.is_decisive}, text("no value is {}", kind.name),
                   rewrite(data, [&kind, is_member](const Element& e) {
                     return is_member(e.value, e.dtype) ? std::optional(kind.cure(e.value, e.plain)) : std::nullopt;
                   })});
  }
  for (const std::string& tensor : tensors_with(source, Content::indices)) add_index_steps(all, source, tensor);
  return all;
}

Variations fraction_variations(const Case& source) {
  const Strings data = tensors_with(source, Content::data);
  if (!holds_any(source, data, [](double x, DType) { return std::isfinite(x) && x != std::trunc(x); })) return {};
  // Away from zero, so that each keeps its sign and none becomes 0.
  const auto whole = [](const Element& e) {
    return is_float(e.dtype) ? std::optional(std::copysign(std::ceil(std::abs(e.value)), e.value)) : std::nullopt;
  };
  return {{HeldTrait{{Trait::Kind::fractions}}, "every value is a whole number", rewrite(data, whole)}};
}

Variations element_variations(const Case& source) {
  constexpr int64_t most_parts = 8;
  Variations all;
  for (const std::string& tensor : tensors_with(source, Content::data)) {
    if (!holds_any(source, {tensor}, is_unusual)) continue;
    add_plain_steps(all, {tensor});
    const int64_t size = find_given(source, tensor)->size();
    const int64_t part = ceil_div(size, most_parts);
    for (int64_t first = 0; first < size && size > 1; first += part) {
      all.push_back({.apply = rewrite({tensor}, [=](const Element& e) {
                       const bool is_chosen = e.position >= first && e.position < first + part && !is_plain(e.value);
                       return is_chosen ? std::optional(e.plain) : std::nullopt;
                     })});
    }
    if (!is_float(find_given(source, tensor)->dtype()) || size > most_rounded_elements) continue;
    for (const int digits : rounded_digits) {
      all.push_back({.apply = rewrite({tensor}, [=](const Element& e) {
                       return is_plain(e.value) ? e.value : rounded(e.value, digits);
                     })});
    }
  }
  return all;
}

}  // namespace assay::shrink
