#include "engine/op/operands.h"

#include <stdexcept>

namespace assay {

const Operand& Operands::at(size_t input) const {
  if (!has(input)) throw std::logic_error(text("input {} was read although it is absent", input));
  return *operands_[input];
}

const Tensor& Operands::value(size_t input) const {
  if (!is_constant(input)) throw std::logic_error(text("the values of input {} are not known yet", input));
  return *at(input).value;
}

}  // namespace assay
