"""Bugs in the dnn module of OpenCV 4.13.0. See show.py."""

from math import inf

import numpy as np
from others import run_opencv
from show import Bug, run_onnxruntime, show

BUGS = {
    # Ignored attributes and inputs.
    "conv-bias-input": Bug(
        "(float[1,1,1,1] x = {1}, float[1] b = {3}) => (float[1,1,1,1] y) <float[1,1,1,1] w = {5}>"
        "{ y = Conv(x, w, b) }",
        [[[[8]]]],
    ),
    "gelu-tanh": Bug('(float[1,1] x = {-3}) => (float[1,1] y) { y = Gelu<approximate="tanh">(x) }', [[-0.0036374]]),
    "pool-dilations": Bug(
        "(float[1,1,1,3] x = {1,2,3}) => (float[1,1,1,1] y)"
        "{ y = MaxPool<kernel_shape=[1,2], dilations=[1,2], strides=[1,2]>(x) }",
        [[[[3]]]],
    ),
    "resize-nearest-ceil": Bug(
        "(float[1,1,1,2] x = {1,2}) => (float[1,1,1,4] y) <float[4] scales = {1,1,1,2}>"
        '{ y = Resize<mode="nearest", nearest_mode="ceil">(x, "", scales) }',
        [[[[1, 2, 2, 2]]]],
    ),
    "layer-norm-bias-input": Bug(
        "(float[1,2] x = {1,3}, float[2] b = {10,20}) => (float[1,2] y) <float[2] s = {2,2}>"
        "{ y = LayerNormalization(x, s, b) }",
        [[8, 22]],
    ),
    # Broadcasting and indexing.
    "gemm-bias-input": Bug(
        "(float[2,1] a = {1,3}, float[1,1] b = {5}, float[1] c = {3}) => (float[2,1] y) { y = Gemm(a, b, c) }",
        [[8], [18]],
    ),
    "matmul-batch-broadcast": Bug(
        "(float[2,1,1] a = {1,10}) => (float[2,2,1,1] y) <float[2,1,1,1] b = {3,6}> { y = MatMul(a, b) }",
        np.reshape([3, 30, 6, 60], (2, 2, 1, 1)),
    ),
    "tile-order": Bug(
        "(float[2,1,1] x = {1,4}) => (float[2,1,2] y) <int64[3] n = {1,1,2}> { y = Tile(x, n) }", [[[1, 1]], [[4, 4]]]
    ),
    "vector-as-column": Bug("(float[2] x = {1,1}) => (float[2] y) { y = Softmax(x) }", [0.5, 0.5]),
    "concat-one-input": Bug("(float[1,2] x = {1,2}) => (float[1,2] y) { y = Concat<axis=0>(x) }", [[1, 2]]),
    # Special values.
    "max-pool-infinity": Bug(
        "(float[1,1,1,1] x = {-inf}) => (float[1,1,1,1] y) { y = MaxPool<kernel_shape=[1,1]>(x) }", [[[[-inf]]]]
    ),
    # Crashes.
    "reduce-every-axis": Bug(
        "(float[1,2] x = {1,2}) => (float[1,1] y) <int64[2] axes = {1,0}> { y = ReduceMean(x, axes) }", [[1.5]]
    ),
}

if __name__ == "__main__":
    show(BUGS, run_opencv, {"ONNX Runtime": run_onnxruntime})
