#include "backends/worker/builtin.h"
#include "backends/worker/tests/fixtures.h"

namespace assay {
namespace {

using Options = std::map<std::string, std::string>;

TEST(Spec, SplitsNameArgumentAndOptions) {
  const BackendSpec spec = BackendSpec::parse("Python:My Dir/b.py:Mine, Device=CUDA:1,name=My label");
  EXPECT_EQ(spec.name, "python");
  EXPECT_EQ(spec.argument, "My Dir/b.py:Mine");
  EXPECT_EQ(spec.options, (Options{{"device", "CUDA:1"}}));
  EXPECT_EQ(spec.label, "My label");
  EXPECT_EQ(BackendSpec::parse("Reference,fuse=off").label, "Reference,fuse=off");
}

TEST(Spec, ACommandKeepsItsCommas) {
  EXPECT_EQ(BackendSpec::parse("exec:ssh b w onednn,isa=avx2").argument, "ssh b w onednn,isa=avx2");
  EXPECT_EQ(BackendSpec::parse("exec:w 'a,name=b'").argument, "w 'a,name=b'");
  const BackendSpec labelled = BackendSpec::parse("exec:w onednn,isa=avx2,name=board");
  EXPECT_EQ(labelled.argument, "w onednn,isa=avx2");
  EXPECT_EQ(labelled.label, "board");
}

TEST(Spec, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "unknown backend ''"},
      {"cuda", "unknown backend 'cuda'; the backends are reference, onednn, opencl, onnxruntime"},
      {"reference+", "unknown backend ''"},
      {"reference+reference", "names reference twice"},
      {"reference+onnxruntime", "only built-in backends"},
      {"reference:x", "takes no argument"},
      {"reference,fuse", "'fuse' is not of the form key=value"},
      {"reference,", "key=value"},
      {"reference,fuse=on,FUSE=off", "given twice"},
      {"reference,fuse=maybe", "expected one of on, off"},
      {"reference,isa=avx2", "unknown option 'isa'; reference takes layout, "},
      {"onnxruntime,level=1",
       "unknown option 'level'; onnxruntime takes provider, optimiser, accuracy, threads, arena, name"},
      {"onnxruntime:x", "write it as onnxruntime[,provider=...]"},
      {"python", "write it as python:MODULE_OR_FILE"},
      {"exec: ", "write it as exec:COMMAND"},
  };
  for (const auto& mistake : mistakes) EXPECT_ERROR(BadInput, BackendSpec::parse(mistake.first), mistake.second);
}

TEST(Builtin, EachBackendOpensOrSaysHowToGetIt) {
  const std::vector<BuiltinBackend> backends = list_builtin_backends();
  ASSERT_EQ(backends.size(), 3U);
  for (const BuiltinBackend& backend : backends) {
    if (backend.present) {
      EXPECT_EQ(open_backends(BackendSpec::parse(backend.name)).backends.at(0)->name(), backend.name);
    } else {
      EXPECT_THAT(backend.cure, ::testing::HasSubstr("install"));
      EXPECT_THROW(open_backends(BackendSpec::parse(backend.name)), BadInput);
    }
  }
}

TEST(Builtin, OptionsGoToWhicheverTakesThem) {
  const BuiltinBackend onednn = list_builtin_backends().at(1);
  if (!onednn.present) GTEST_SKIP() << onednn.cure;
  const OpenBackends opened = open_backends(BackendSpec::parse("onednn+reference,threads=1,fuse=off"));
  ASSERT_EQ(opened.backends.size(), 2U);
  EXPECT_EQ(opened.backends[1]->name(), "reference");
  EXPECT_FALSE(opened.options.fuse);
  EXPECT_ERROR(BadInput, open_backends(BackendSpec::parse("reference+onednn,threads=2x")), "threads=2x");
}

TEST(Builtin, OtherKindsNeedAWorker) {
  EXPECT_ERROR(BadInput, open_runtime(BackendSpec::parse("onnxruntime")), "in a worker");
}

}  // namespace
}  // namespace assay
