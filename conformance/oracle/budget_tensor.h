#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "conformance/oracle/budget.h"
#include "engine/tensor/tensor.h"

namespace assay::reference {

// A budget without its lanes and its set.
struct Brief {
  double value;
  double tolerance;
};

// The budgets of a tensor's elements, packed into 16 bytes each. The lanes take 16 more, and only in a tensor that
// another layer reads.
class BudgetTensor {
 public:
  enum class Lanes { drop, keep };

  // What a kernel assigns to.
  struct Slot {
    BudgetTensor& tensor;
    int64_t position;

    void operator=(const Budget& budget) const { tensor.set(position, budget); }
  };

  BudgetTensor() = default;
  BudgetTensor(size_t count, Lanes lanes);  // Exact zeros.
  // For a kernel's results. They keep their lanes if this thread's Arithmetic says so.
  explicit BudgetTensor(size_t count, const Budget& each = Budget());

  size_t size() const { return elements_.size(); }
  bool empty() const { return elements_.empty(); }

  double value(int64_t position) const { return elements_[position].value; }
  bool is_certain(int64_t position) const { return elements_[position].tolerance == 0; }
  Brief brief(int64_t position) const {
    const Packed& packed = elements_[position];
    return {packed.value, packed.is_set ? infinity : std::bit_cast<double>(uint64_t{packed.tolerance} << 32)};
  }
  bool is_exact() const;  // Throughout.
  size_t set_count() const;
  // Enough to judge an output, but not to compute with.
  Budget without_lanes(int64_t position) const;
  Budget operator[](int64_t position) const;

  Slot operator[](int64_t position) { return {*this, position}; }
  void set(int64_t position, const Budget& budget);
  // For a finite budget whose error cancels against no other.
  void set_brief(int64_t position, Brief brief);
  // Without the small loss of packing it again.
  void copy(int64_t position, const BudgetTensor& source, int64_t from);
  void drop_lanes();

 private:
  struct Packed {
    double value = 0;
    uint32_t tolerance = 0;  // The upper half of the double, rounded up. For a set, one more than its place in sets_.
    int16_t lane_exponent = 0;
    bool is_set : 1 = false;
    bool has_lanes : 1 = false;
    bool is_never_negative : 1 = false;
    bool is_tiny_input : 1 = false;
    bool may_overflow_up : 1 = false;
    bool may_overflow_down : 1 = false;
  };
  using PackedLanes = std::array<int8_t, Budget::lane_count>;

  void pack_lanes(int64_t position, const Budget::Lanes& lanes, uint64_t random_bits);

  std::vector<Packed> elements_;
  bool keeps_lanes_ = false;
  uint64_t noise_key_ = 0;
  // Each of these is empty until an element needs it.
  std::vector<PackedLanes> lanes_;
  std::vector<double> leasts_;
  std::vector<float> typical_errors_;
  std::vector<ValueSet> sets_;
};

// A layer's input as a kernel reads it. An exact tensor stays as it is, and has no budgets in memory.
class BudgetView {
 public:
  class Iterator {
   public:
    Iterator(const BudgetView& view, int64_t position) : view_(&view), position_(position) {}
    Budget operator*() const { return (*view_)[position_]; }
    void operator++() { ++position_; }
    bool operator!=(const Iterator& other) const { return position_ != other.position_; }

   private:
    const BudgetView* view_;
    int64_t position_;
  };

  BudgetView() = default;
  // These must outlive it. `budgets` is empty if the values are exact.
  BudgetView(const Tensor& values, const BudgetTensor& budgets);
  BudgetView(const BudgetTensor& budgets);  // NOLINT(google-explicit-constructor): as a span from a vector.

  size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  // Tells whether two views are of one tensor.
  const void* data() const { return budgets_ != nullptr ? static_cast<const void*>(budgets_) : values_; }
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, count_}; }
  BudgetView subspan(int64_t first) const { return subspan(first, count_ - first); }
  BudgetView subspan(int64_t first, int64_t count) const;

  Budget operator[](int64_t position) const;
  // Much cheaper than the whole budget.
  Brief brief(int64_t position) const;

 private:
  const Tensor* values_ = nullptr;
  const BudgetTensor* budgets_ = nullptr;
  bool is_narrowed_ = false;  // It is of f64, in a layer that may compute in f32.
  int64_t first_ = 0;
  int64_t count_ = 0;
};

template <>
struct Storage<Budget> {
  using Elements = BudgetView;
  using Results = BudgetTensor;
};

}  // namespace assay::reference
