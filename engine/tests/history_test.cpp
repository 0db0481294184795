#include "engine/graph/opsets.h"
#include "engine/ops/catalog.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

TEST(History, IsInOrderAndNamesOnlyWhatTheOperatorHas) {
  for (const Operator& op : catalog()) {
    SCOPED_TRACE(operator_key(op));
    const Schema& schema = op.schema();
    EXPECT_TRUE(std::ranges::is_sorted(schema.history, {}, &OpsetChange::opset));
    for (const OpsetChange& change : schema.history) {
      EXPECT_LE(change.opset, newest_opset);
      if (const auto* attribute = change.as<history::NewAttribute>()) {
        EXPECT_THAT(op.attribute_names(), testing::Contains(attribute->name));
      }
      if (const auto* moved = change.as<history::AttributeToInput>()) {
        EXPECT_EQ(schema.inputs.at(moved->input).name, moved->attribute);
      }
    }
  }
}

TEST(History, KnowsAFormerNameOnlyWhileItWasInUse) {
  EXPECT_EQ(find_renamed_operator(onnx_domain, "Upsample", 9), find_operator(onnx_domain, "Resize"));
  EXPECT_EQ(find_renamed_operator(onnx_domain, "Upsample", 10), nullptr);
  EXPECT_EQ(find_renamed_operator("com.example", "Upsample", 9), nullptr);
}

TEST(Catalog, FindsEachOperatorByAKeyOfItsOwn) {
  for (const Operator& op : catalog()) EXPECT_EQ(find_operator_by_key(operator_key(op)), &op) << operator_key(op);
  EXPECT_EQ(operator_key(assay_domain, "Stack"), "Stack");
  EXPECT_EQ(operator_key("com.example", "Gelu"), "com.example.Gelu");
  EXPECT_EQ(find_operator_by_key("com.example.Gelu"), nullptr);
  EXPECT_EQ(operator_key("com.example", "Twist"), "Twist");
}

}  // namespace
}  // namespace assay
