#pragma once

#include <map>
#include <string>

#include "engine/model/model.h"

// The dimensions that a model's inputs leave open.
namespace assay {

using Extents = std::map<std::string, int64_t>;  // By the dimension's name.

struct ExtentBounds {
  int64_t low = 1;
  int64_t high = INT32_MAX;
  int64_t step = 1;

  // The first extent within them that is at least `wish`, or else the last.
  int64_t nearest(int64_t wish) const;
};

struct DimensionChoice {
  std::string name;
  ExtentBounds bounds;

  // From SYMBOL=N or SYMBOL=LOW:HIGH[:STEP], as --dim takes it. BadInput if it is neither.
  static DimensionChoice parse(const std::string& typed, int64_t least);
};

struct OpenDimension {
  std::string name;
  bool is_batch = false;
  ExtentBounds bounds;
  // The two dimensions of which it is the sum, if it is a decoder's total length: "total_length" or
  // "past_length + 1", beside "past_length" and "length".
  std::vector<std::string> sum_of;
};

// Its symbol, or for one that has none, such as the third axis of the input x, "x[2]".
std::string dimension_name(const Model::Value& input, size_t axis);

// Each once, in the order of the inputs.
std::vector<OpenDimension> list_open_dimensions(const Model& model);

// "batch=1, length=16" of inputs that fit the model.
std::string describe_extents(const Model& model, std::span<const Tensor> inputs);

}  // namespace assay
