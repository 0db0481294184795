// The generated suites as one test for each built-in backend and operator, named BACKEND.OPERATOR.
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "backends/worker/builtin.h"
#include "conformance/case/features.h"
#include "conformance/generate/generator.h"
#include "conformance/runner/check.h"
#include "reports/outcome.h"
#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Status;

// Every built-in backend must take nine in ten of their f32 cases.
constexpr std::array<std::string_view, 5> core_layers{"LSTM", "LSTMCell", "SpaceToBatchNd", "BatchToSpaceNd", "Stack"};

// Empty if it is there.
std::string why_absent(const std::string& name) {
  const std::string wanted = name == "gpu" ? "opencl" : name;
  const std::vector<BuiltinBackend> backends = list_builtin_backends();
  const BuiltinBackend& backend = *std::ranges::find(backends, wanted, &BuiltinBackend::name);
  const auto is_gpu = [](const std::string& device) { return device.find("(gpu,") != std::string::npos; };
  if (backend.present && name == "gpu" && std::ranges::none_of(backend.devices, is_gpu)) return "there is no GPU";
  return backend.cure;
}

// The element types of which the backend took no case at all.
std::set<std::string> refused_types(const reports::Support& support) {
  std::set<std::string> types;
  for (const auto& [type, counts] : support.by_value({Trait::Kind::dtype})) {
    if (counts.claimed() == 0) types.insert(type);
  }
  return types;
}

// refused_types.json has them by backend and operator, so that a backend which starts to refuse one more fails here.
void expect_only_listed_refusals(const std::string& backend, const std::string& op, const reports::Support& support) {
  static const nlohmann::json stored = nlohmann::json::parse(std::ifstream(ASSAY_REFUSED_TYPES));
  auto listed = stored.at(backend == "gpu" ? "opencl" : backend).value(op, std::set<std::string>());
  const std::set<std::string> refused = refused_types(support);
  if (backend == "gpu") listed.insert("f64");  // OpenCL makes it optional.
  // oneDNN's list is from version 2.6 with isa=sse41. A newer version or CPU may take more, as may another device.
  if (backend == "onednn" || backend == "gpu") {
    EXPECT_THAT(refused, testing::IsSubsetOf(listed)) << op << " has lost support; see " << ASSAY_REFUSED_TYPES;
  } else {
    EXPECT_EQ(refused, listed) << op << " differs from " << ASSAY_REFUSED_TYPES;
  }
}

// The folder stays, since a failure's repro is in it.
reports::BackendReport expect_no_new_finding(const std::string& spec, const Selection& selection,
                                             const std::filesystem::path& folder) {
  const std::filesystem::path out = std::filesystem::absolute("suites") / folder;
  const reports::Report report = check({.selection = selection, .out = out}, {RuntimeSource::of_spec(spec)});
  EXPECT_TRUE(report.complete);
  for (const reports::Finding& finding : report.findings) {
    EXPECT_TRUE(finding.known) << describe(report, finding, out.string());
  }
  EXPECT_THAT(report.fixed, testing::IsEmpty());
  EXPECT_THAT(list_unjudged(report), testing::IsEmpty());
  return report.backends.at(0);
}

class SuiteTest final : public testing::Test {
 public:
  SuiteTest(std::string backend, Strings ops) : backend_(std::move(backend)), ops_(std::move(ops)) {}

  void TestBody() override {
    if (const std::string why = why_absent(backend_); !why.empty()) GTEST_SKIP() << why;
    const reports::BackendReport backend = expect_no_new_finding(backend_ == "gpu" ? "opencl,device=gpu" : backend_,
                                                                 {.ops = ops_}, backend_ + "/" + join(ops_));
    if (backend_ == "reference") {
      EXPECT_EQ(backend.summary[Status::unsupported], 0);
    }
    for (const std::string& op : ops_) ASSERT_TRUE(backend.support.contains(op));
    for (const auto& [op, support] : backend.support) {
      expect_only_listed_refusals(backend_, op, support);
      EXPECT_EQ(support.counts.proved() > 0, support.counts.claimed() > 0) << op;
      if (std::ranges::count(core_layers, op) == 0) continue;
      const reports::Counts& f32 = support.by_feature.at(type_trait(DType::f32));
      EXPECT_GE(f32[Status::pass], 9 * f32[Status::unsupported]) << op;
      EXPECT_GE(support.counts[Status::pass], 200) << op;
    }
  }

 private:
  std::string backend_;
  Strings ops_;
};

// The simulator is thousands of times slower, so it gets the small ones among the first few cases of each operator.
TEST(oclgrind, BuiltInKernels) {
  if (const std::string why = why_absent("opencl"); !why.empty()) GTEST_SKIP() << why;
  const reports::BackendReport backend =
      expect_no_new_finding("opencl,device=oclgrind,elements=600", {.cases = 6, .suites = {Suite::layer}}, "oclgrind");
  EXPECT_GE(backend.summary[Status::pass], 2 * std::ssize(generators()));
}

class PatternTest final : public testing::Test {
 public:
  explicit PatternTest(std::string backend) : backend_(std::move(backend)) {}

  void TestBody() override {
    if (const std::string why = why_absent(backend_); !why.empty()) GTEST_SKIP() << why;
    // PoCL compiles for each new graph, so it gets a few cases of each idiom.
    const std::optional<int64_t> cases = backend_ == "opencl" ? std::optional(3) : std::nullopt;
    const reports::BackendReport backend =
        expect_no_new_finding(backend_ == "gpu" ? "opencl,device=gpu" : backend_,
                              {.cases = cases, .suites = {Suite::pattern}}, backend_ + "/patterns");
    EXPECT_GE(2 * backend.summary[Status::pass], backend.summary.total());
  }

 private:
  std::string backend_;
};

void add_test(const std::string& backend, const std::string& name, const Strings& ops) {
  testing::RegisterTest(backend.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [=]() -> testing::Test* { return new SuiteTest(backend, ops); });
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const char* backend : {"reference", "onednn", "opencl"}) {
    for (const assay::Generator& generator : assay::generators()) {
      const std::string op(generator.op);
      assay::add_test(backend, op, {op});
    }
  }
  assay::add_test("gpu", "EveryOperator", {});
  for (const char* backend : {"reference", "onednn", "opencl", "gpu"}) {
    testing::RegisterTest(backend, "Patterns", nullptr, nullptr, __FILE__, __LINE__,
                          [=]() -> testing::Test* { return new assay::PatternTest(backend); });
  }
  return RUN_ALL_TESTS();
}
