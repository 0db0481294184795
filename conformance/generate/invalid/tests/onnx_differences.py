"""Where our validators and ONNX's checker differ, each under its reason.

A rule that the specification itself leaves open says so where it is defined; see OpenRule in engine/op/rule.h.
"""

from collections.abc import Callable
from typing import Any

import onnx

# We refuse, as the specification's text demands, and ONNX's inference does not look. Each is a list of rules.
ONNX_ACCEPTS = {
    "The specification lists the words and types that an attribute may name": """
        *pool.attribute *conv*.attribute *loss.attribute scatter_*.attribute bit_shift.attribute
        depth_to_space.attribute space_to_depth.attribute gelu.attribute gru.attribute lstm.attribute rnn.attribute
        pad.attribute resize.attribute *_normalization.attribute *.activation_count *.activation_known
        cast.attribute cast_like.attribute grid_sample.attribute roi_align.attribute
    """,
    "It gives an axis its range; inference skips scalars and some operators, and narrows axes to 32 bits": """
        *.axis_range gather_nd.batch_range reverse_sequence.leading_axes transpose.permutation
    """,
    "It gives each input's shape; inference reads only those that decide the output's": """
        *.rank *.scalar *.bias_shape *.weights_shape *.state_shape *.lengths_shape *.labels_shape *.updates_shape
        *.parameter_shape *.per_channel *.scale_shape *.zero_point_shape *.weight_channels *.kernel_matches
        *.hidden_size *.indices_fit *.tuple_length lstm.peepholes_shape gemm.addend_shape
        prelu.broadcast prelu.slope_fits
        gather_nd.batch_match resize.list_lengths slice.list_lengths pad.pads_length split.part_count
        constant_of_shape.one_element col2im.column_shape dft.complex_parts deform_conv.offset_shape
        einsum.label_extents max_unpool.indices_shape
    """,
    "It says how the heads, caches and gates of a transformer's layers fit together; inference checks few of them": """
        *.heads_divide *.key_value_shape *.past_pair *.past_shape *.mask_shape *.cache_shape *.positions_shape
        *.rotary_size *.rule_inputs *.gate_shape attention.one_cache attention.window_range attention.attribute
        linear_attention.attribute tensor_scatter.attribute tensor_scatter.sequence_axis tensor_scatter.update_shape
        tensor_scatter.starts_shape tensor_scatter.write_range affine_grid.theta_shape
    """,
    "It calls an index out of range an error; inference reads no data": """
        *.index_range *.label_range roi_align.batch_index_range
    """,
    "It has the elements kept, or parted evenly; inference rounds down": """
        reshape.element_count *.block_divides *.group_divides deform_conv.offset_group_divides
    """,
    "It gives the value a range; inference passes a negative extent on": """
        *.not_negative one_hot.depth_range top_k.k_range split.parts_cover resize.target_range
        conv_transpose.output_padding_range lp_normalization.norm_order multinomial.extents *.image_extents
        col2im.pads_nonnegative col2im.window_positive max_unpool.pads_nonnegative max_unpool.window_positive
    """,
    "It fixes what a subgraph takes and gives; inference merges what it can, and runs no trip": """
        *.steady_shape scan.attribute scan.lengths_equal if.input_count loop.input_count loop.output_count
        if.output_count scan.output_count non_max_suppression.shapes_agree
    """,
    "It forbids the combination": "*.one_padding mod.float_needs_fmod",
    "Only an optional input or output may have no name; the checker lets a variadic one pass too": """
        concat.input_count max.input_count mean.input_count min.input_count sum.input_count split.output_count
        einsum.input_count
    """,
}

# We accept, and ONNX's inference refuses. Each is a pattern in its message.
ONNX_REFUSES = {
    "ONNX Runtime keeps this one of its own in ONNX's domain": r"No Op registered for SimplifiedLayerNormalization",
    "Exporters write [1] for a scalar, or the reverse, and runtimes take it": (
        r"'Range' op should be scalars|K input must be a one-dim|of Dropout must be a scalar"
        r"|size input must be a scalar|count must be a scalar|op_type:(MelWeightMatrix|STFT)\).* must be (a )?scalar"
    ),
    "We infer a subgraph only as it runs, and from its real inputs, whatever types it declares": (
        r"op_type:(If|Loop|Scan)\): \S+ (Inference error|Inferred shape and existing|\(op_type:)"
    ),
    "A window of no elements has a plain result. No generated case has one": r"size input must be greater than 0",
    "Its own function for the operator holds only for f32 with axes": r"op_type:MeanVarianceN.*op_type:(Constant|Add)",
    "We read an empty list as one that is left out": r"Attribute \w+ has incorrect size",
    "Models take the top 0 elements, with a plain result. No generated case does": r"K input must contain a single pos",
    "The specification lets Pad's axes be i32": r"op_type:Pad\): \S+ ParseData type mismatch",
    "The specification does not forbid OneHot a scalar index": r"op_type:OneHot\): \S+ Indices tensor must have rank",
}


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}


def has_auto_pad(node: onnx.NodeProto) -> bool:
    return attributes(node).get("auto_pad", b"NOTSET") != b"NOTSET"


def has_huge_extent(model: onnx.ModelProto) -> bool:
    return any(extent >= 2**24 for tensor in model.graph.initializer for extent in tensor.dims)


def is_real(name: str, model: onnx.ModelProto) -> bool:
    dtypes = [onnx.helper.tensor_dtype_to_string(t.data_type) for t in model.graph.initializer if t.name == name]
    return not any("INT" in dtype for dtype in dtypes)


# ONNX's inference gives this node another shape than the specification does, and so may refuse a later one.
ONNX_INFERS_OTHERWISE: dict[str, Callable[[onnx.NodeProto, onnx.ModelProto], bool]] = {
    "With auto_pad, the specification's extents do not depend on ceil_mode": lambda node, _: (
        attributes(node).get("ceil_mode") == 1 and has_auto_pad(node)
    ),
    "With SAME, the specification's extents do not depend on output_padding": lambda node, _: (
        "output_padding" in attributes(node) and has_auto_pad(node)
    ),
    "It stops half way if output_shape is smaller than the input": lambda node, _: "output_shape" in attributes(node),
    "It computes these extents in f32 or i32": lambda node, model: (
        (node.op_type.endswith("Pool") or node.op_type in ("Split", "Resize")) and has_huge_extent(model)
    ),
    "The specification does not say in which precision a range of floats is counted": lambda node, model: (
        node.op_type == "Range" and is_real(node.input[0], model)
    ),
    "We read an empty list as one that is left out": lambda node, _: [] in attributes(node).values(),
}
