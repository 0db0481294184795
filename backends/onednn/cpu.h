#pragma once

#include <optional>
#include <string>
#include <string_view>

// How much of the processor oneDNN may use.
namespace assay::onednn {

// For the whole process, and only before oneDNN's first use. Throws BadInput unless exactly that set is then in use.
void limit_isa(std::string_view name);
std::string effective_isa();

// Waking a second thread takes longer than working through fewer bytes than this.
inline constexpr size_t least_bytes_for_threads = size_t{32} << 10;

// Throws BadInput.
void check_thread_count(int threads);

// Sets the calling thread's team size while it lives. oneDNN reads that both to choose a kernel and to run it.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::optional<int> threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  std::optional<int> previous_;
};

}  // namespace assay::onednn
