#include "conformance/audit/jobs.h"

#include <atomic>
#include <future>
#include <vector>

namespace assay::audit {

void share_out(size_t count, int jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto job = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (const std::exception&) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(jobs, count); ++i) others.push_back(std::async(std::launch::async, job));
  job();
  for (std::future<void>& other : others) other.get();
}

}  // namespace assay::audit
