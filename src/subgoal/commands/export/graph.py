"""Writes ONNX by running the policy's own NumPy code on stand-ins, so that no formula is written twice."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

OPSET = 17
IR_VERSION = 8
"""Old enough for the onnxruntime of ROS 2 Humble's time."""
OPERATORS = {"sqrt": "Sqrt", "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "matmul": "MatMul"}
OPERATORS |= {"maximum": "Max", "minimum": "Min"}
IN_SINGLE_PRECISION = {"cos": "Cos", "sin": "Sin", "exp": "Exp", "tanh": "Tanh", "floor": "Floor", "rint": "Round"}
"""Not every onnxruntime has these for 64-bit numbers."""


class Recording:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def name_of(self, value: Any, dtype: Any) -> str:
        if isinstance(value, Traced):
            return value.astype(dtype).name
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, inputs: list[str], example: np.ndarray, **attributes: Any) -> "Traced":
        result = Traced(self, f"value{len(self.nodes)}", example)
        self.nodes.append(helper.make_node(operator, inputs, [result.name], **attributes))
        return result


class Traced(NDArrayOperatorsMixin):
    """A batch of rows that records what is done to it. An example row goes along, so that NumPy decides the types."""

    def __init__(self, recording: Recording, name: str, example: np.ndarray) -> None:
        self.recording, self.name, self.example = recording, name, example
        self.shape, self.dtype = example.shape, example.dtype

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any) -> "Traced":
        example = function(*map(_example, inputs))
        name = function.__name__
        if name in IN_SINGLE_PRECISION:
            single = self.astype(np.float32)
            return self.recording.add(IN_SINGLE_PRECISION[name], [single.name], single.example).astype(example.dtype)
        return self.recording.add(
            OPERATORS[name], [self.recording.name_of(each, example.dtype) for each in inputs], example
        )

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, keywords: Any) -> "Traced":
        if function is np.clip:
            return self.clip(*arguments[1:])
        if function is np.linalg.norm:
            return self.recording.add("ReduceL2", [self.name], self.example[:, :1], axes=[1])
        assert function is np.concatenate
        example = np.concatenate([_example(part) for part in arguments[0]], -1)
        names = [self.recording.name_of(part, example.dtype) for part in arguments[0] if part.shape[-1]]
        return self.recording.add("Concat", names, example, axis=1) if names else self

    def __getitem__(self, index: tuple[Any, Any]) -> "Traced":
        columns = self.recording.name_of(np.arange(self.shape[1])[index[1]], np.int64)
        return self.recording.add("Gather", [self.name, columns], self.example[index], axis=1)

    def astype(self, dtype: Any) -> "Traced":
        if self.dtype == dtype:
            return self
        return self.recording.add("Cast", [self.name], self.example.astype(dtype), to=_onnx_type(dtype))

    def clip(self, low: Any, high: Any) -> Any:
        return np.minimum(np.maximum(self, low), high)  # type: ignore[call-overload]

    def round(self) -> Any:
        return np.rint(self)


def trace(function: Callable[..., Any], widths: dict[str, int], output: str) -> bytes:
    """A model that takes a batch of 64-bit rows for each of the function's arguments. Unused nodes are left out."""
    recording = Recording()
    result = function(*(Traced(recording, name, np.ones((1, width))) for name, width in widths.items()))
    nodes = [helper.make_node("Identity", [result.name], [output])]
    needed = {result.name}
    for node in reversed(recording.nodes):
        if node.output[0] in needed:
            nodes.insert(0, node)
            needed |= set(node.input)
    graph = helper.make_graph(
        nodes,
        "policy",
        [helper.make_tensor_value_info(name, _onnx_type(float), ["batch", width]) for name, width in widths.items()],
        [helper.make_tensor_value_info(output, _onnx_type(result.dtype), ["batch", result.shape[1]])],
        [constant for constant in recording.constants if constant.name in needed],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


def _onnx_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
