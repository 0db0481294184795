// A worker whose "model" is a word that says how to behave.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "backends/worker/serve.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay {
namespace {

using Tensors = std::vector<Tensor>;

constexpr int reply_descriptor = 4;  // serve() moves standard input and output to the first free ones.

void crash() {
  std::signal(SIGSEGV, SIG_DFL);  // A sanitizer's handler would turn the signal into an exit status.
  std::raise(SIGSEGV);
}

void hang() {
  for (;;) pause();
}

void send_raw(std::string_view bytes) {
  if (write(reply_descriptor, bytes.data(), bytes.size()) < 0) std::abort();
}

// The start of a reply with one tensor of u8.
void send_header(std::string_view shape, uint64_t payload_size) {
  const std::string header = text(R"({{"tensors":[{{"type":"u8","shape":{}}}]}})", shape);
  const auto header_size = static_cast<uint32_t>(header.size());
  send_raw(std::string("ASAY")
               .append(reinterpret_cast<const char*>(&header_size), sizeof header_size)
               .append(reinterpret_cast<const char*>(&payload_size), sizeof payload_size)
               .append(header));
}

int64_t start_hung_child() {
  const pid_t child = fork();
  if (child == 0) hang();
  return child;
}

void misbehave(std::string_view how) {
  static const std::map<std::string_view, void (*)()> faults{
      {"crash", [] { std::printf("last words \xff"), crash(); }},
      {"crash-leaving-a-child", [] { start_hung_child(), crash(); }},
      {"exit", [] { std::exit(3); }},
      {"hang", [] { std::puts("stuck here"), hang(); }},
      {"print", [] { std::puts(std::string(1 << 20, 'x').c_str()); }},
      {"print-for-ever",
       [] {
         while (std::puts("again") >= 0) {
         }
       }},
      {"garbage", [] { send_raw("oops"), hang(); }},
      {"huge", [] { send_raw("ASAY" + std::string(12, '\x7f')), hang(); }},
      {"huge-empty", [] { send_header("[0,1099511627776,1099511627776]", 0), hang(); }},
      {"huge-payload", [] { send_header("[1099511627776]", uint64_t{1} << 40), hang(); }},
      {"stop", [] { std::raise(SIGSTOP); }},
      {"unsupported", [] { throw Unsupported(Why::dtype, "no f16"); }},
      {"bug", [] { throw std::logic_error("a bug"); }},
  };
  if (const auto fault = faults.find(how); fault != faults.end()) fault->second();
}

class UnrulyModel : public PreparedModel {
 public:
  explicit UnrulyModel(std::string_view word) : word_(word) {}
  ~UnrulyModel() override {
    if (word_ == "crash-in-release") crash();
  }

  Tensors run(std::span<const Tensor> inputs, std::byte poison) override {
    misbehave(word_);
    if (word_ == "pid") return {Tensor::list({getpid(), getpgrp()})};
    if (word_ == "child") return {Tensor::list({getpid(), start_hung_child()})};
    if (word_ == "descriptors")
      return {Tensor::list({std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})})};
    Tensors outputs(inputs.begin(), inputs.end());
    outputs.push_back(Tensor::list({std::to_integer<int>(poison)}));
    return outputs;
  }

  std::vector<std::string> implementations() const override { return {word_}; }

 private:
  std::string word_;
};

class UnrulyRuntime : public Runtime {
 public:
  RuntimeInfo info() const override { return {"unruly", {{"version", "7"}}, {"ai.assay.Stack"}}; }

  std::unique_ptr<PreparedModel> prepare(std::string_view word, std::span<const Tensor>) override {
    if (std::getenv("NO_DEVICE") != nullptr) misbehave("unsupported");
    constexpr std::string_view now = "now:";
    if (word.starts_with(now)) misbehave(word.substr(now.size()));
    return std::make_unique<UnrulyModel>(word);
  }
};

}  // namespace
}  // namespace assay

int main() {
  assay::UnrulyRuntime runtime;
  return assay::serve(runtime);
}
