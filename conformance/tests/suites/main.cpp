// The generated suites as one test for each built-in backend and operator, named BACKEND.OPERATOR.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "backends/worker/builtin.h"
#include "conformance/command/check.h"
#include "conformance/generators/generator.h"

namespace assay {
namespace {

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

class SuiteTest final : public testing::Test {
 public:
  SuiteTest(std::string backend, Strings ops) : backend_(std::move(backend)), ops_(std::move(ops)) {}

  void TestBody() override {
    if (const std::string why = why_absent(backend_); !why.empty()) GTEST_SKIP() << why;
    // It stays, since a failure's repro is in it.
    const std::filesystem::path out = std::filesystem::absolute("suites") / backend_ / join(ops_);
    const ExitStatus status =
        check_command({.backends = {backend_ == "gpu" ? "opencl,device=gpu" : backend_}, .ops = ops_, .out = out});
    const nlohmann::json report = nlohmann::json::parse(std::ifstream(out / "report.json"));
    const nlohmann::json& counts = report.at("summary").front();

    for (const nlohmann::json& finding : report.at("findings")) EXPECT_TRUE(finding.at("known")) << finding.dump(2);
    // A backend may decline a whole operator. The support test holds it to its reasons.
    if (report.at("support").front().at(ops_.empty() ? "LSTM" : ops_[0]).at("counts").at("pass") > 0) {
      EXPECT_EQ(status, ExitStatus::clean);
    }
    if (backend_ == "reference") {
      EXPECT_EQ(counts.at("unsupported"), 0);
    }
    for (const auto& [op, support] : report.at("support").front().items()) {
      if (std::ranges::count(core_layers, op) == 0) continue;
      const nlohmann::json& f32 = support.at("features").at("dtype=f32");
      EXPECT_GE(f32.value("pass", 0), 9 * f32.value("unsupported", 0)) << op;
      EXPECT_GE(support.at("counts").at("pass"), 200) << op;
    }
  }

 private:
  std::string backend_;
  Strings ops_;
};

// The simulator is thousands of times slower, so it gets the small ones among the first few cases of each operator.
TEST(oclgrind, BuiltInKernels) {
  if (const std::string why = why_absent("opencl"); !why.empty()) GTEST_SKIP() << why;
  const std::filesystem::path out = std::filesystem::absolute("suites") / "oclgrind";
  EXPECT_EQ(
      check_command({.backends = {"opencl,device=oclgrind,elements=600"}, .suites = {"layer"}, .cases = 6, .out = out}),
      ExitStatus::clean);
  const nlohmann::json report = nlohmann::json::parse(std::ifstream(out / "report.json"));
  EXPECT_GE(report.at("summary").front().at("pass"), 2 * generators().size());
}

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
  return RUN_ALL_TESTS();
}
