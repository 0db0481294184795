#include "conformance/oracle/doubt.h"

#include "engine/base/text.h"

namespace assay {

using reports::Failure;
using reports::Status;

bool Doubt::explains(const reports::Verdict& failure) const {
  if (failure.failed_with(Failure::claimed_then_failed)) return true;
  switch (kind) {
    case Kind::unknown_opset:
      return failure.failed_with(Failure::value) || failure.failed_with(Failure::shape) ||
             failure.failed_with(Failure::type) || failure.failed_with(Failure::stored_output);
    case Kind::stale_shape: return failure.failed_with(Failure::shape) || failure.failed_with(Failure::unstable);
    case Kind::close_call: return failure.failed_with(Failure::value) || failure.failed_with(Failure::shape);
    case Kind::undefined_result: return failure.status == Status::crash;
    case Kind::open_rule: return failure.status == Status::fail || failure.status == Status::crash;
    case Kind::hidden_draws:
      return failure.failed_with(Failure::value) || failure.failed_with(Failure::shape) ||
             failure.failed_with(Failure::unstable) || failure.failed_with(Failure::stored_output) ||
             failure.status == Status::inconclusive;
    case Kind::guessed_inputs: break;
  }
  return failure.stopped_in(reports::Phase::run);
}

reports::Verdict Doubt::excuse(const reports::Verdict& failure) const {
  if (failure.status == Status::inconclusive)
    return {.status = failure.status, .reason = text("{}: {}", words, failure.reason)};
  const std::string what = failure.detail.substr(0, failure.detail.find('\n'));
  return {.status = Status::inconclusive,
          .reason = text("{}, so this is not proved to be the backend's fault: {}", words, what),
          .detail = text("{} ({}): {}", name_of(failure.status), failure.reason, failure.detail),
          .is_excused = true};
}

}  // namespace assay
