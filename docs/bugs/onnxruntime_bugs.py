"""Bugs in ONNX Runtime 1.26.0 on the CPU. See show.py."""

from math import exp, inf, nan, tanh

import numpy as np
from others import run_openvino
from show import Bug, at_opset, run_onnxruntime, run_unoptimised, show

BUGS = {
    # Only with the optimiser.
    "identity-transpose-gemm": Bug(
        "(float[2,2] x = {1,2,3,4}, float[2,2] w = {1,0,0,1}) => (float[2,2] y)"
        "{ t = Transpose<perm=[0,1]>(x)  y = Gemm(t, w) }",
        [[1, 2], [3, 4]],
    ),
    "transpose-matmul-vector": Bug(
        "(float[2,2] x = {1,2,10,11}, float[2] v = {3,4}) => (float[2] y) { t = Transpose(x)  y = MatMul(t, v) }",
        [43, 50],
    ),
    "dequantize-i32-moved": Bug(
        "(int32[2] x = {-6,1000}) => (float[2] y) <float s = {0.5}> { d = DequantizeLinear(x, s)  y = Transpose(d) }",
        [-3, 500],
    ),
    "transpose-pad-axes": Bug(
        "(float[1,2] x = {1,2}) => (float[1,3] y) <int64[2] pads = {1,0}, int64[1] axes = {0}>"
        '{ t = Transpose<perm=[1,0]>(x)  p = Pad(t, pads, "", axes)  y = Transpose(p) }',
        [[0, 1, 2]],
    ),
    "pad-fused-into-pool": Bug(
        "(float[1,1,1,1] x = {1}) => (float[1,1,2,1] y) <int64[8] pads = {0,0,0,0,0,0,1,0}>"
        "{ p = Pad(x, pads)  y = AveragePool<kernel_shape=[1,1]>(p) }",
        [[[[1], [0]]]],
    ),
    "transpose-cast-matmul": Bug(  # The bits of 1.
        "(float16[1,1,1] x = {15360}, float[1,1] w = {3}) => (float[1,1,1] y)"
        "{ t = Transpose<perm=[1,2,0]>(x)  c = Cast<to=1>(t)  y = MatMul(c, w) }",
        [[[3]]],
    ),
    "matmul-scale-f64": Bug(
        "(double[1,1] a = {1}, double[1,1] b = {5}) => (double[1,1] y) <double k = {0.546}>"
        "{ m = Mul(a, k)  y = MatMul(m, b) }",
        [[2.73]],
        1e-12,
    ),
    "slice-steps-dropped": Bug(
        "(float[2] x = {1,2}) => (float[N] y) <int64[1] s = {0}, int64[1] e = {9223372036854775807}, int64[1] d = {2}>"
        '{ n = Neg(x)  t = Slice(n, s, e, "", d)  y = Neg(t) }',
        [1],
    ),
    "transpose-gemm-output-lost": Bug(
        "(float[1,1] a = {2}, float[1,1] b = {3}, float[1] c = {5}) => (float[1,1] t)"
        "{ t = Transpose(a)  u = Transpose(c)  y = Gemm(t, b, u) }",
        [[2]],
    ),
    "relu-clip-f64": Bug(
        "(double[1] x = {1}) => (double[1] y) <double low = {3}> { r = Relu(x)  y = Clip(r, low) }", [3]
    ),
    "f16-cast-to-f16": Bug(
        "(float[1] x = {1}) => (float[1] y)"
        "{ h = Cast<to=10>(x)  a = Softsign(h)  b = CastLike(a, h)  c = Softsign(b)  y = Cast<to=1>(c) }",
        [1 / 3],
        1e-3,
    ),
    "add-layer-norm-broadcast": Bug(
        "(float[1,2,2] a = {1,3,1,3}, float[1,2,2] b = {0,0,0,0}, float[1] s = {5}) => (float[1,2,2] y)"
        "{ t = Add(a, b)  y = LayerNormalization(t, s) }",
        [[[-5, 5], [-5, 5]]],
    ),
    # In shape inference.
    "conv-transpose-inferred-same": Bug(
        "(float[1,1,1] x = {1}, float[1,1,2] w = {3,4}) => (int64[3] y)"
        '{ c = ConvTranspose<auto_pad="SAME_UPPER", strides=[2], output_padding=[1]>(x, w)  y = Shape(c) }',
        [1, 1, 2],
    ),
    "ceil-mode-inferred-shape": Bug(
        "(float[1,1,2] x = {1,2}) => (int64[3] y)"
        "{ p = AveragePool<kernel_shape=[1], strides=[2], ceil_mode=1>(x)  y = Shape(p) }",
        [1, 1, 1],
    ),
    "conv-transpose-inferred-rank": Bug(
        "(float[1,1,2] x = {1,5}, float[1,1,1] w = {3}) => (float[1,1,1] y)"
        "{ c = ConvTranspose<output_shape=[1]>(x, w)  y = Transpose<perm=[2,0,1]>(c) }",
        [[[15]]],
    ),
    # Wrong values.
    "quantize-f16-truncates": Bug(  # The bits of 2 and of 3.
        "(float16[1] x = {16384}, float16 s = {16896}) => (uint8[1] y) { y = QuantizeLinear(x, s) }", [1]
    ),
    "quantize-blocked-wraps": Bug(
        "(float[1,1,2] x = {1,3e8}, float[1,1,2] s = {0.125,0.125}) => (uint8[1,1,2] y)"
        "{ y = QuantizeLinear<block_size=1>(x, s) }",
        [[[8, 255]]],
    ),
    "u8-i8-saturates": Bug(  # On a CPU without VNNI.
        "(uint8[1,2] a = {255,255}, int8[2,1] b = {127,127}) => (int32[1,1] y) { y = MatMulInteger(a, b) }", [[64770]]
    ),
    "mod-i64-through-double": Bug(
        "(int64[1] a = {9007199254740993}, int64[1] b = {2}) => (int64[1] y) { y = Mod<fmod=1>(a, b) }", [1]
    ),
    "pow-i64-through-double": Bug(
        "(int64[2] a = {3,3}, int64[2] b = {39,1}) => (int64[2] y) { y = Pow(a, b) }", [3**39, 3], 0
    ),
    "shrink-f64-through-f32": Bug("(double[1] x = {0.6}) => (double[1] y) { y = Shrink(x) }", [0.6], 1e-12),
    "layer-norm-one-pass": Bug(
        "(float[2] x = {2999.5,2999.75}, float[2] s = {1,1}) => (float[2] y) { y = LayerNormalization(x, s) }",
        [-0.99968, 0.99968],
    ),
    "lrn-running-sum": Bug(
        "(float[1,3,1,1] x = {10000,1,1}) => (float[1,3,1,1] y) { y = LRN<size=3, alpha=3.0, beta=1.0>(x) }",
        np.reshape([1e-4, 1e-8, 1 / 3], (1, 3, 1, 1)),
    ),
    "reverse-sequence-length-0": Bug(
        "(float[2,1] x = {1,2}, int64[1] n = {0}) => (float[2,1] y) { y = ReverseSequence(x, n) }", [[1], [2]]
    ),
    "recurrent-default-alpha": Bug(
        "(float[1,1,1] x = {1}, float[1,1,1] w = {-1}, float[1,1,1] r = {0}) => (float[1,1,1,1] y)"
        '{ y = RNN<hidden_size=1, activations=["Elu"]>(x, w, r) }',
        [[[[exp(-1) - 1]]]],
    ),
    "softplus-gate-overflows": Bug(
        "(float[1,1,1] x = {1}, float[1,4,1] w = {100,100,1,1}) => (float[1,1,1,1] y)"
        '{ y = LSTM<hidden_size=1, activations=["Softplus","Tanh","Tanh"]>(x, w, w) }',
        [[[[100 * tanh(100 * tanh(1))]]]],
    ),
    "pool-same-dilated": Bug(
        "(float[1,1,3] x = {1,2,3}) => (float[1,1,N] y)"
        '{ y = MaxPool<kernel_shape=[2], dilations=[2], auto_pad="SAME_UPPER">(x) }',
        [[[2, 3, 2]]],
    ),
    "pool-valid-ceil-mode": Bug(
        "(float[1,1,4] x = {1,3,5,7}) => (float[1,1,N] y)"
        '{ y = AveragePool<kernel_shape=[2], strides=[3], ceil_mode=1, auto_pad="VALID">(x) }',
        [[[2]]],
    ),
    "slice-back-to-the-largest-end": Bug(
        "(float[2] x = {1,2}) => (float[N] y) <int64[1] s = {1}, int64[1] e = {9223372036854775807}, int64[1] d = {-1}>"
        '{ y = Slice(x, s, e, "", d) }',
        np.zeros(0),
    ),
    "pad-wrap-twice": Bug(
        '(float[2] x = {1,2}) => (float[5] y) <int64[2] pads = {3,0}> { y = Pad<mode="wrap">(x, pads) }',
        [2, 1, 2, 1, 2],
    ),
    "resize-same-size": Bug(
        "(float[1,3] x = {1,2,3}) => (float[1,3] y) <float[4] roi = {0,0.5,1,1}, int64[2] n = {1,3}>"
        '{ y = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize">(x, roi, "", n) }',
        [[2, 2.5, 3]],
    ),
    "dequantize-output-dtype": Bug(  # The bits of 3.
        at_opset(23) + "(int8[1] x = {2}, float16 s = {16896}) => (float[1] y)"
        "{ y = DequantizeLinear<output_dtype=1>(x, s) }",
        [6],
    ),
    "one-block-of-a-vector": Bug(
        "(int8[2] x = {1,2}, float[1] s = {3}) => (float[2] y) { y = DequantizeLinear<axis=0, block_size=2>(x, s) }",
        [3, 6],
    ),
    "one-hot-fraction": Bug(
        "(float[1] i = {0.5}, float[2] v = {0,1}) => (float[1,2] y) <float depth = {2}> { y = OneHot(i, depth, v) }",
        [[1, 0]],
    ),
    # Special values.
    "erf-nan": Bug("(float[1] x = {nan}) => (float[1] y) { y = Erf(x) }", [nan]),
    "prelu-infinity": Bug("(float[2] x = {1,-inf}, float s = {2}) => (float[2] y) { y = PRelu(x, s) }", [1, -inf]),
    "max-pool-infinity": Bug(
        "(float[1,1,1] x = {-inf}) => (float[1,1,1] y) { y = MaxPool<kernel_shape=[1]>(x) }", [[[-inf]]]
    ),
    "log-sum-exp-infinity": Bug("(float[1] x = {inf}) => (float[1] y) { y = ReduceLogSumExp(x) }", [inf]),
    "where-negative-zero": Bug(
        "(bool[1] c = {1}, float[1] a = {-0.0}, float[1] b = {2}) => (float[1] y) { y = Where(c, a, b) }", [-0.0], 0
    ),
    # Empty tensors.
    "reduce-empty-negative-axis": Bug(
        "(float[2,0] x = {}) => (float[A,B] y) <int64[1] axes = {-1}> { y = ReduceSum(x, axes) }", [[0], [0]]
    ),
    "reduce-empty-noop": Bug(
        "(float[0] x = {}) => (float[N] y) { y = ReduceSum<noop_with_empty_axes=1>(x) }", np.zeros(0)
    ),
    "reduce-max-of-no-integers": Bug("(int64[0] x = {}) => (int64[1] y) { y = ReduceMax(x) }", [-(2**63)]),
    "gemm-depth-0-beta": Bug(
        "(float[1,0] a = {}, float[0,1] b = {}, float[1,1] c = {3}) => (float[1,1] y) { y = Gemm<beta=2.0>(a, b, c) }",
        [[6]],
    ),
    "matmul-u32-depth-0": Bug(
        "(uint32[2,0] a = {}, uint32[0,2] b = {}) => (uint32[2,2] y) { y = MatMul(a, b) }", np.zeros((2, 2))
    ),
    "matmul-batched-depth-0": Bug(
        "(double[4,0] a = {}, double[6,0,4] b = {}) => (double[6,4,4] y) { y = MatMul(a, b) }", np.zeros((6, 4, 4))
    ),
    "matmul-vector-empty-batch": Bug(
        "(float[1] a = {3}, float[0,1,1] b = {}) => (float[0,1] y) { y = MatMul(a, b) }", np.zeros((0, 1))
    ),
    "lstm-no-steps": Bug(
        "(float[0,1,1] x = {}, float[1,4,1] w = {1,1,1,1}) => (float[1,1,1] c)"
        "{ y, h, c = LSTM<hidden_size=1>(x, w, w) }",
        [[[0]]],
    ),
    "lstm-no-inputs": Bug(
        "(float[2,4,0] x = {}, float[1,4,0] w = {}, float[1,4,1] r = {1,1,1,1}) => (float[2,1,4,1] y)"
        "{ y = LSTM<hidden_size=1>(x, w, r) }",
        np.zeros((2, 1, 4, 1)),
    ),
    "one-hot-empty": Bug(
        "(int64[0] i = {}, float[2] v = {0,1}) => (float[0,1] y) <int64 depth = {1}> { y = OneHot(i, depth, v) }",
        np.zeros((0, 1)),
    ),
    "quantize-blocked-empty": Bug(
        "(float[1,0] x = {}, float[1,0] s = {}) => (uint8[1,0] y) { y = QuantizeLinear<block_size=1>(x, s) }",
        np.zeros((1, 0)),
    ),
    "matmul-integer-depth-0": Bug(
        "(uint8[5,0] a = {}, uint8[0,3] b = {}) => (int32[5,3] y) { y = MatMulInteger(a, b) }", np.zeros((5, 3))
    ),
    "conv-0-channels": Bug(
        "(float[3,0,4,4] x = {}, float[8,0,2,2] w = {}) => (float[3,8,3,3] y) { y = Conv(x, w) }",
        np.zeros((3, 8, 3, 3)),
    ),
    "pad-wrap-empty": Bug(
        '(float[0,2] x = {}) => (float[0,3] y) <int64[4] pads = {0,1,0,0}> { y = Pad<mode="wrap">(x, pads) }',
        np.zeros((0, 3)),
    ),
    # Crashes.
    "resize-negative-axes": Bug(
        '(float[1] x = {1}) => (float[2] y) <int64[1] sizes = {2}> { y = Resize<axes=[-1]>(x, "", "", sizes) }', [1, 1]
    ),
    "rnn-spare-alpha": Bug(
        "(float[1,1,1] x = {1}, float[2,1,1] w = {1,1}, float[2,1,1] r = {0,0}) => (float[1,2,1,1] y) { y = RNN<"
        'hidden_size=1, direction="bidirectional", activations=["Tanh","Elu"], activation_alpha=[0.5]>(x, w, r) }',
        np.reshape([tanh(1), 1], (1, 2, 1, 1)),
    ),
    "lstm-batch-0": Bug(
        "(float[1,0,1] x = {}, float[1,4,1] w = {1,1,1,1}) => (float[1,1,0,1] y) { y = LSTM<hidden_size=1>(x, w, w) }",
        np.zeros((1, 1, 0, 1)),
    ),
    "top-k-no-rows": Bug(
        "(float[0,1] x = {}) => (float[0,1] y, int64[0,1] i) <int64[1] k = {1}> { y, i = TopK(x, k) }", np.zeros((0, 1))
    ),
    "instance-norm-f16-empty": Bug(
        "(float16[1,1,0] x = {}, float16[1] s = {0}) => (float16[1,1,0] y) { y = InstanceNormalization(x, s, s) }",
        np.zeros((1, 1, 0)),
    ),
    "matmul-integer-zero-points-depth-0": Bug(
        "(int8[1,0] a = {}, int8[1,0,1] b = {}, int8[1,1,1] z = {5}) => (int32[1,1,1] y)"
        '{ y = MatMulInteger(a, b, "", z) }',
        [[[0]]],
    ),
    "qlinear-conv-no-filters": Bug(
        "(int8[1,1,1] x = {1}, float s = {1}, int8 z = {0}, int8[0,1,1] w = {}, float[0] t = {}) => (int8[1,0,1] y)"
        "<int8[0] none = {}> { y = QLinearConv(x, s, z, w, t, none, s, z) }",
        np.zeros((1, 0, 1)),
    ),
    "lp-normalization-empty": Bug("(float[0] x = {}) => (float[0] y) { y = LpNormalization(x) }", np.zeros(0)),
}

if __name__ == "__main__":
    show(BUGS, run_onnxruntime, {"no optimiser": run_unoptimised, "OpenVINO": run_openvino})
