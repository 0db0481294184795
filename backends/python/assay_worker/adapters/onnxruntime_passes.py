"""The names that ONNX Runtime's `disabled_optimizers` takes, from 1.18 on. A release ignores those that it lacks.

One pass often only sets the stage for the one that goes wrong, and then turning off either cures the failure. The
first listed is named, so a pass comes before those that prepare its pattern.
"""

REWRITE_RULES = """
    GemmTransposeFusion GemmSumFusion MatMul_BatchNormalization_Fusion ConvBNFusion ConvAddFusion ConvMulFusion
    Pad_Fusion FuseReluClip ClipQuantRewrite ReluQuantRewrite NotWhereFusion LabelEncoderFusion
"""
LAYOUT_TRANSFORMERS = "ConvAddActivationFusion NhwcTransformer NchwcTransformer"
EXTENDED_TRANSFORMERS = """
    QDQFinalCleanupTransformer GroupQueryAttentionPreNormFusion MatMulNBitsFusion Avx2WeightS8ToU8Transformer
    MatMulActivationFusion MatMulScaleFusion BiasDropoutFusion BiasSoftmaxFusion SwiGluFusion QuickGeluFusion
    FastGeluFusion BiasSkipLayerNormFusion SkipLayerNormFusion GroupQueryAttentionFusion BiasGeluFusion
    MatmulTransposeFusion GatherToSliceFusion GatherSliceToSplitFusion EmbedLayerNormFusion AttentionFusion
    SimplifiedLayerNormFusion LayerNormFusionL2 LayerNormFusion GeluFusionL2 GeluFusion ConvActivationFusion
    DynamicQuantizeMatMulFusion MatMulIntegerToFloatFusion GemmActivationFusion QDQSelectorActionTransformer
    QDQS8ToU8Transformer TransposeOptimizer_CPUExecutionProvider
"""
# DivMulFusion is a rewrite rule, but it turns x * (1 / root) into the quotient that the normalizations' fusions match.
BASIC_TRANSFORMERS = """
    TransposeOptimizer WhereDummyDq WeightBiasQuantization QDQPropagationTransformer LayerNormFusionL1 GeluFusionL1
    SliceConcatToSpaceToDepthFusion ReshapeFusion MatMulAddFusion DoubleQDQPairsRemover ShapeInputMerge DivMulFusion
"""
# These bring nodes together for the others. After the first, the others run once more.
CLEAN_UPS = """
    FuseFp16InitializerToFp32NodeTransformer EliminateSlice UnsqueezeElimination EliminateDropout ExpandElimination
    CastChainElimination CastElimination PreShapeNodeElimination NoopElimination EliminateIdentity
    CommonSubexpressionElimination ConstantSharing ConstantFolding
"""

PASSES = " ".join([REWRITE_RULES, LAYOUT_TRANSFORMERS, EXTENDED_TRANSFORMERS, BASIC_TRANSFORMERS, CLEAN_UPS]).split()
