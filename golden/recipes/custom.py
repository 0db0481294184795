"""The example custom layers. Each model carries the layer's reference as a function, and the outputs test that too."""

import tensorflow as tf
import torch
from onnx import parser
from torch.nn import functional

from recipes.case import Case, pytorch, single, tensorflow
from recipes.inputs import normal
from recipes.movement import in_channels_first

REFERENCES = {
    "ExampleSwish": """<beta> (x) => (y) {
        beta = Constant <value_float: float = @beta> ()
        scaled = Mul(x, beta)
        gate = Sigmoid(scaled)
        y = Mul(x, gate)
    }""",
    "ExampleReorg": "<stride> (x) => (y) { y = SpaceToDepth <blocksize: int = @stride> (x) }",
    "ExampleNorm": """<epsilon> (x) => (y) {
        epsilon = Constant <value_float: float = @epsilon> ()
        axes = Constant <value_ints = [2, 3]> ()
        mean = ReduceMean(x, axes)
        centred = Sub(x, mean)
        squares = Mul(centred, centred)
        variance = ReduceMean(squares, axes)
        padded = Add(variance, epsilon)
        deviation = Sqrt(padded)
        y = Div(centred, deviation)
    }""",
}


def cases() -> list[Case]:
    image = normal(2, 3, 6, 9)
    faint = normal(2, 3, 5, 9, scale=0.03)
    made = [
        pytorch("ExampleSwish", "silu", functional.silu, image, beta=1.0),
        pytorch("ExampleSwish", "beta", lambda x: x * torch.sigmoid(single(1.702) * x), normal(5, 7), beta=1.702),
        tensorflow("ExampleReorg", "three", in_channels_first(lambda x: tf.nn.space_to_depth(x, 3)), image, stride=3),
        pytorch("ExampleNorm", "faint", lambda x: functional.instance_norm(x, eps=single(1e-3)), faint, epsilon=1e-3),
    ]
    for case in made:
        heading = f'<domain: "ai.assay.custom", opset_import: ["" : {case.opset}]>'
        case.functions = [parser.parse_function(f"{heading} {case.op} {REFERENCES[case.op]}")]
    return made
