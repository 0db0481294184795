// Variations that make a case's numbers plain.
#include <algorithm>
#include <cmath>

#include "conformance/shrink/variation.h"

namespace assay::shrink {
namespace {

constexpr double plain_step = 0.125;
constexpr double highest_plain = 16;

bool is_plain(double value) {
  return value > 0 && value <= highest_plain && std::trunc(value / plain_step) == value / plain_step;
}

// The first of these that holds for a number is its class.
struct ValueClass {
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
    ValueClass{"NaN", true, [](double x, DType) { return std::isnan(x); }, to_plain},
    ValueClass{"infinity", true, [](double x, DType) { return std::isinf(x); }, to_signed_plain},
    ValueClass{"-0", true, [](double x, DType) { return x == 0 && std::signbit(x); },
               [](double, double) { return 0.0; }},
    ValueClass{"zero", false, [](double x, DType) { return x == 0; }, [](double, double) { return 1.0; }},
    ValueClass{"subnormal", true, [](double x, DType t) { return std::abs(x) < smallest_normal(t); }, to_signed_plain},
    ValueClass{"large", true, [](double x, DType t) { return std::abs(x) > (is_float(t) ? highest_plain : 255); },
               to_signed_plain},
    ValueClass{"negative", false, [](double x, DType) { return x < 0; }, [](double x, double) { return -x; }},
    ValueClass{"inexact", false, [](double x, DType t) { return is_float(t) && !is_plain(x); },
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

Edit rewrite(const std::vector<size_t>& leaves, const Rewrite& change) {
  return [=](Specimen& specimen) {
    // Chosen numbers are no longer independent draws.
    specimen.model.metadata.erase(std::string(independent_operands_key));
    for (const size_t index : leaves) {
      Leaf& leaf = specimen.leaves[index];
      const size_t set_stride = port_of(specimen, leaf).port.is_static ? 0 : 5;
      for (size_t set = 0; set < leaf.values.size(); ++set) {
        Tensor& tensor = leaf.values[set];
        const int64_t count = tensor.size();
        for (int64_t i = 0; i < count; ++i) {
          const auto plain = static_cast<double>((i + 2 * index + set * set_stride) % 13 + 1);
          const std::optional<double> value = change({tensor.real(i), plain, tensor.dtype(), i});
          if (value && is_float(tensor.dtype())) tensor.set_real(i, *value);
          if (value && !is_float(tensor.dtype())) tensor.set_integer(i, std::llround(*value));
        }
      }
    }
  };
}

template <class Test>
bool holds_any(const Specimen& specimen, const std::vector<size_t>& leaves, const Test& test) {
  for (const size_t index : leaves) {
    for (const Tensor& tensor : specimen.leaves[index].values) {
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
std::vector<size_t> leaves_of(const Specimen& specimen, bool wants_indices) {
  std::vector<size_t> leaves;
  for (size_t i = 0; i < specimen.leaves.size(); ++i) {
    const DType dtype = specimen.leaves[i].dtype();
    const Port port = port_of(specimen, specimen.leaves[i]).port;
    if (dtype == DType::boolean || (port.is_static && !is_float(dtype))) continue;
    if ((port.is_checked && !is_float(dtype)) == wants_indices) leaves.push_back(i);
  }
  return leaves;
}

// Whole numbers read best, but they saturate gates and exponentials, where eighths do not.
void add_plain_steps(Variations& all, const std::vector<size_t>& leaves) {
  for (const double scale : {1.0, plain_step}) {
    all.push_back(
        {.apply = rewrite(leaves, [=](const Element& e) { return is_float(e.dtype) ? e.plain * scale : e.plain; })});
  }
}

void add_index_steps(Variations& all, const Specimen& specimen, size_t leaf) {
  const std::string name = port_of(specimen, specimen.leaves[leaf]).qualified();
  if (holds_any(specimen, {leaf}, [](double x, DType) { return x < 0; })) {
    all.push_back({{name + "<0", true}, name + " is not negative", rewrite({leaf}, [](const Element& e) {
                     return e.value < 0 ? -e.value - 1 : e.value;
                   })});
  }
  if (holds_any(specimen, {leaf}, [](double x, DType) { return x == 0; })) {
    all.push_back({{name + " holds 0", true}, name + " holds no 0", rewrite({leaf}, [](const Element& e) {
                     return e.value == 0 ? 1 : e.value;
                   })});
  }
}

// To this many significant digits.
double rounded(double value, int digits) { return std::strtod(text("{:.{}g}", value, digits).c_str(), nullptr); }

}  // namespace

Variations value_variations(const Specimen& specimen) {
  Variations all;
  const std::vector<size_t> data = leaves_of(specimen, false);
  // One pass, since every failing case comes through here.
  std::array<bool, value_classes.size()> is_present{};
  bool has_unusual = false;
  holds_any(specimen, data, [&](double value, DType dtype) {
    if (is_plain(value)) return false;
    has_unusual = true;
    if (const ValueClass* kind = class_of(value, dtype)) is_present[kind - value_classes.data()] = true;
    return false;
  });
  if (has_unusual) add_plain_steps(all, data);
  for (const ValueClass& kind : value_classes) {
    const auto is_member = [&kind](double value, DType dtype) { return class_of(value, dtype) == &kind; };
    if (!is_present[&kind - value_classes.data()]) continue;
    all.push_back({{text("{} values", kind.name), kind.is_decisive},
                   text("no value is {}", kind.name),
                   rewrite(data, [&kind, is_member](const Element& e) {
                     return is_member(e.value, e.dtype) ? std::optional(kind.cure(e.value, e.plain)) : std::nullopt;
                   })});
  }
  for (const size_t leaf : leaves_of(specimen, true)) add_index_steps(all, specimen, leaf);
  return all;
}

Variations element_variations(const Specimen& specimen) {
  constexpr int64_t most_parts = 8;
  Variations all;
  for (const size_t leaf : leaves_of(specimen, false)) {
    if (!holds_any(specimen, {leaf}, is_unusual)) continue;
    add_plain_steps(all, {leaf});
    const int64_t size = specimen.leaves[leaf].values[0].size();
    const int64_t part = ceil_div(size, most_parts);
    for (int64_t first = 0; first < size && size > 1; first += part) {
      all.push_back({.apply = rewrite({leaf}, [=](const Element& e) {
                       const bool is_chosen = e.position >= first && e.position < first + part && !is_plain(e.value);
                       return is_chosen ? std::optional(e.plain) : std::nullopt;
                     })});
    }
    if (!is_float(specimen.leaves[leaf].dtype()) || size > 1024) continue;
    for (const int digits : {1, 3}) {
      all.push_back({.apply = rewrite({leaf}, [=](const Element& e) {
                       return is_plain(e.value) ? e.value : rounded(e.value, digits);
                     })});
    }
  }
  return all;
}

}  // namespace assay::shrink
