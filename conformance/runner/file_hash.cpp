#include "conformance/runner/file_hash.h"

#include <cstring>
#include <fstream>

#include "conformance/case/random.h"
#include "engine/base/text.h"

namespace assay {
namespace {

constexpr size_t piece_bytes = size_t{1} << 16;

uint64_t mix_piece(uint64_t hash, std::string_view piece) {
  for (size_t at = 0; at < piece.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, piece.data() + at, std::min(sizeof word, piece.size() - at));
    hash = Random(hash ^ word).bits();
  }
  return mix(hash, piece.size());
}

}  // namespace

std::string hash_of_bytes(std::string_view bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) hash = mix_piece(hash, bytes.substr(at, piece_bytes));
  return text("{:016x}", hash);
}

std::string hash_of_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string piece(piece_bytes, '\0');
  uint64_t hash = 0;
  while (stream.read(piece.data(), piece_bytes).gcount() > 0) {
    hash = mix_piece(hash, std::string_view(piece).substr(0, stream.gcount()));
  }
  return stream.eof() ? text("{:016x}", hash) : "";
}

}  // namespace assay
