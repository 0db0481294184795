#include "engine/model/npy.h"

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/limits.h"
#include "engine/model/file_kind.h"
#include "engine/tensor/permutation.h"

namespace assay {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

std::string type_code(DType dtype) {
  if (dtype == DType::bf16 || is_low_bit(dtype)) return text("V{}", size_of(dtype));  // NumPy lacks these.
  if (dtype == DType::boolean) return "b1";
  return text("{}{}", is_float(dtype) ? 'f' : is_signed_integer(dtype) ? 'i' : 'u', size_of(dtype));
}

std::string_view take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) throw BadInput("the .npy file is truncated");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// Leaves the data in `bytes`.
std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(magic)) {
    const std::optional<std::string_view> kind = other_file_kind(bytes);
    throw BadInput(kind ? text("not a .npy file: it is {}", *kind) : "not a .npy file");
  }
  const int version = static_cast<unsigned char>(take(bytes, magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) throw BadInput(text("version {} of the .npy format is unknown", version));
  const std::string_view digits = take(bytes, version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = 0; i < digits.size(); ++i) length |= size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  return take(bytes, length);
}

std::string_view after_any(std::string_view rest, std::string_view characters) {
  return rest.substr(std::min(rest.find_first_not_of(characters), rest.size()));
}

// The header is a Python dictionary. This is its text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t found = header.find(key);
  const size_t colon = found == std::string_view::npos ? found : header.find(':', found);
  if (colon == std::string_view::npos) throw BadInput(text("the .npy header has no {}", key));
  return after_any(header.substr(colon + 1), " ");
}

struct ElementFormat {
  DType dtype;
  bool is_big_endian;
};

ElementFormat parse_descr(std::string_view value) {
  if (!value.starts_with('\'') && !value.starts_with('"')) throw BadInput("the .npy file holds records, not numbers");
  const std::string_view descr = value.substr(1, value.find(value[0], 1) - 1);
  for (const DType dtype : all_dtypes) {
    if (after_any(descr, "<>|=") == type_code(dtype)) return {dtype, descr.starts_with('>')};
  }
  throw BadInput(text("the .npy element type '{}' is unsupported", descr));
}

Shape parse_shape(std::string_view value) {
  const auto malformed = [] { return BadInput("the .npy header has a malformed shape"); };
  if (!value.starts_with('(')) throw malformed();
  Shape shape;
  for (value = after_any(value, "( "); !value.starts_with(')');) {
    const auto [end, error] = std::from_chars(value.begin(), value.end(), shape.emplace_back());
    if (error != std::errc{}) throw malformed();
    require_within(Limit::rank, "the array", shape.size());
    value = after_any(value.substr(end - value.begin()), "L, ");  // Python 2 wrote 3L.
  }
  return shape;
}

bool parse_flag(std::string_view value) {
  if (!value.starts_with("True") && !value.starts_with("False")) {
    throw BadInput("the .npy header has a malformed fortran_order");
  }
  return value.starts_with("True");
}

void swap_byte_order(Tensor& tensor) {
  const size_t width = size_of(tensor.dtype());
  std::byte* element = tensor.mutable_bytes().data();
  for (int64_t left = tensor.size(); left > 0; --left, element += width) std::reverse(element, element + width);
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  const ElementFormat format = parse_descr(value_of(header, "descr"));
  Shape shape = parse_shape(value_of(header, "shape"));
  Permutation stored_order = identity_permutation(shape.size());
  if (parse_flag(value_of(header, "fortran_order"))) std::reverse(stored_order.begin(), stored_order.end());

  Tensor tensor({format.dtype, permuted(shape, stored_order)}, std::as_bytes(std::span(bytes)));
  if (format.is_big_endian) swap_byte_order(tensor);
  return is_identity(stored_order) ? tensor : transposed(tensor, stored_order);
}

std::string serialize_npy(const Tensor& tensor) {
  std::vector<std::string> extents;
  for (const int64_t extent : tensor.shape()) extents.push_back(std::to_string(extent));
  std::string header =
      text("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", size_of(tensor.dtype()) == 1 ? '|' : '<',
           type_code(tensor.dtype()), join(extents), extents.size() == 1 ? "," : "");
  // The data starts at a multiple of 64, behind the version, the header's length, the header and a newline.
  header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ') += '\n';

  std::string bytes(magic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  return bytes.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
}

Tensor load_npy(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    return parse_npy(bytes);
  } catch (const BadInput& error) {
    throw BadInput(text("{}: {}", path.string(), error.what()));
  }
}

}  // namespace assay
