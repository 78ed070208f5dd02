"""A BERT checkpoint in ONNX Runtime at its best: its fused transformer operators, with dynamic int8 quantisation."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

INPUTS = ["input_ids", "segment_ids", "attention_mask"]


def graph(bert: Any) -> Any:
    """The graph that ONNX Runtime's optimiser makes of an exported BERT, written directly: exporters change often."""
    nodes: list[Any] = []
    weights: list[Any] = []

    def weight(tensor: Any) -> str:
        weights.append(numpy_helper.from_array(np.ascontiguousarray(tensor), f"weight{len(weights)}"))
        return str(weights[-1].name)

    def node(operator: str, *inputs: str, also: str | None = None, **attributes: Any) -> str:
        name, domain = f"value{len(nodes)}", "" if operator == "MatMul" else "com.microsoft"
        nodes.append(
            helper.make_node(operator, inputs, [name, *filter(None, [also])], name, None, domain, **attributes)
        )
        return name

    def product(rows: str, dense: Any) -> str:
        return node("MatMul", rows, weight(dense.weight.T))

    def add_and_norm(rows: str, residual: str, block: Any) -> str:
        parameters = map(weight, [block.LayerNorm.weight, block.LayerNorm.bias, block.dense.bias])
        return node("SkipLayerNormalization", product(rows, block.dense), residual, *parameters, epsilon=1e-12)

    words, positions, segments, norm, _ = bert.embeddings.children()
    tables = map(weight, [words.weight, positions.weight, segments.weight, norm.weight, norm.bias])
    rows = node("EmbedLayerNormalization", *INPUTS[:2], *tables, INPUTS[2], also="lengths", epsilon=1e-12)
    for layer in bert.encoder.layer:
        parts = [getattr(layer.attention.self, part) for part in ("query", "key", "value")]
        qkv = weight(np.hstack([part.weight.T for part in parts])), weight(np.hstack([part.bias for part in parts]))
        attended = node("Attention", rows, *qkv, "lengths", num_heads=bert.config.num_attention_heads)
        rows = add_and_norm(attended, rows, layer.attention.output)
        inner = node("BiasGelu", product(rows, layer.intermediate.dense), weight(layer.intermediate.dense.bias))
        rows = add_and_norm(inner, rows, layer.output)
    inputs = [helper.make_tensor_value_info(name, onnx.TensorProto.INT32, ["batch", "tokens"]) for name in INPUTS]
    output = helper.make_tensor_value_info(rows, onnx.TensorProto.FLOAT, ["batch", "tokens", bert.config.hidden_size])
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(
        helper.make_graph(nodes, "bert", inputs, [output], weights), opset_imports=versions, ir_version=9
    )


class Encoder:
    def __init__(self, bert: Any, folder: Path, threads: int) -> None:
        path = folder / "bert-int8.onnx"
        if not path.exists():
            quantize_dynamic(graph(bert), path, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options)

    def run(self, sequences: list[list[int]]) -> Any:
        """One batch, padded to its longest."""
        ids = np.zeros((len(sequences), max(map(len, sequences))), np.int32)
        for row, sequence in zip(ids, sequences, strict=True):
            row[: len(sequence)] = sequence
        return self.session.run(None, dict(zip(INPUTS, [ids, 0 * ids, np.sign(ids)], strict=True)))[0]
