"""Bugs in ONNX Runtime 1.32.0 on the CPU. See show.py."""

from math import exp

import numpy as np
from others import run_openvino
from show import Bug, run_onnxruntime, run_unoptimised, show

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
    "ceil-mode-inferred-shape": Bug(  # Expected is the shape that its kernel gives. This opset's text asks for 2.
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
    "u8-i8-saturates": Bug(  # On a CPU without VNNI.
        "(uint8[1,2] a = {255,255}, int8[2,1] b = {127,127}) => (int32[1,1] y) { y = MatMulInteger(a, b) }", [[64770]]
    ),
    "layer-norm-one-pass": Bug(
        "(float[2] x = {2999.5,2999.75}, float[2] s = {1,1}) => (float[2] y) { y = LayerNormalization(x, s) }",
        [-0.99968, 0.99968],
    ),
    "lrn-running-sum": Bug(
        "(float[1,3,1,1] x = {10000,1,1}) => (float[1,3,1,1] y) { y = LRN<size=3, alpha=3.0, beta=1.0>(x) }",
        np.reshape([1e-4, 1e-8, 1 / 3], (1, 3, 1, 1)),
    ),
    "recurrent-default-alpha": Bug(
        "(float[1,1,1] x = {1}, float[1,1,1] w = {-1}, float[1,1,1] r = {0}) => (float[1,1,1,1] y)"
        '{ y = RNN<hidden_size=1, activations=["Elu"]>(x, w, r) }',
        [[[[exp(-1) - 1]]]],
    ),
    "pool-valid-ceil-mode": Bug(
        "(float[1,1,4] x = {1,3,5,7}) => (float[1,1,N] y)"
        '{ y = AveragePool<kernel_shape=[2], strides=[3], ceil_mode=1, auto_pad="VALID">(x) }',
        [[[2]]],
    ),
    "pad-wrap-twice": Bug(
        '(float[2] x = {1,2}) => (float[5] y) <int64[2] pads = {3,0}> { y = Pad<mode="wrap">(x, pads) }',
        [2, 1, 2, 1, 2],
    ),
    # Empty tensors.
    "matmul-batched-depth-0": Bug(
        "(double[4,0] a = {}, double[6,0,4] b = {}) => (double[6,4,4] y) { y = MatMul(a, b) }", np.zeros((6, 4, 4))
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
    "matmul-integer-depth-0": Bug(
        "(uint8[5,0] a = {}, uint8[0,3] b = {}) => (int32[5,3] y) { y = MatMulInteger(a, b) }", np.zeros((5, 3))
    ),
    "conv-0-channels": Bug(
        "(float[3,0,4,4] x = {}, float[8,0,2,2] w = {}) => (float[3,8,3,3] y) { y = Conv(x, w) }",
        np.zeros((3, 8, 3, 3)),
    ),
    # Crashes.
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
}

# These show in 1.26.0, and not in the version above.
MENDED = {
    "identity-transpose-gemm",
    "pad-fused-into-pool",
    "transpose-gemm-output-lost",
    "layer-norm-one-pass",
    "recurrent-default-alpha",
    "pad-wrap-twice",
    "matmul-batched-depth-0",
    "conv-0-channels",
}

if __name__ == "__main__":
    show(BUGS, run_onnxruntime, {"no optimiser": run_unoptimised, "OpenVINO": run_openvino}, MENDED)
