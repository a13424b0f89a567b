"""Mends or refuses a float64 graph in which skl2onnx has put an operator for float32."""

import re

from onnx import GraphProto, ModelProto, TensorProto, helper, shape_inference


def narrow_probabilities(graph: GraphProto) -> None:
    """ZipMap, which pairs a classifier's probabilities with its classes, takes only float32."""
    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "ZipMap":
            wide = node.input[0]
            node.input[0] = narrow = f"{wide}_float32"
            cast = helper.make_node("Cast", [wide], [narrow], to=TensorProto.FLOAT)
            graph.node.insert(place, cast)
    for output in graph.output:
        if output.type.sequence_type.elem_type.HasField("map_type"):
            values = output.type.sequence_type.elem_type.map_type.value_type
            values.tensor_type.elem_type = TensorProto.FLOAT


def check_types(model: ModelProto) -> None:
    """Refuse a graph that no runtime would open."""
    try:
        shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except shape_inference.InferenceError as error:
        # Runtimes forgive a wrongly declared shape.
        if re.search("TypeInferenceError|inconsistent type|unsupported type", str(error)):
            raise TypeError("skl2onnx converts it only for an X of float32") from error
