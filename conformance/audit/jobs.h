#pragma once

#include <cstddef>
#include <functional>

namespace assay::audit {

// Calls work(i) for each i below `count`, on this many threads. The first exception ends it, and is thrown on.
void share_out(size_t count, int jobs, const std::function<void(size_t)>& work);

}  // namespace assay::audit
