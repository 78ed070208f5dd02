"""A BERT checkpoint in ONNX Runtime at its best: its fused transformer operators, with dynamic int8 quantisation."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from common import milliseconds
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file

INPUTS = ["input_ids", "segment_ids", "attention_mask"]


def graph(checkpoint: Path) -> Any:
    """The graph that ONNX Runtime's optimiser makes of an exported BERT, written directly: exporters change often."""
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    stored = load_file(checkpoint / "model.safetensors")
    tensors = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in stored.items()
    }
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

    def named(*names: str) -> list[str]:
        return [weight(tensors[name]) for name in names]

    def product(rows: str, dense: str) -> str:
        return node("MatMul", rows, weight(tensors[f"{dense}.weight"].T))

    def add_and_norm(rows: str, residual: str, block: str) -> str:
        parameters = named(f"{block}.LayerNorm.weight", f"{block}.LayerNorm.bias", f"{block}.dense.bias")
        return node("SkipLayerNormalization", product(rows, f"{block}.dense"), residual, *parameters, epsilon=1e-12)

    tables = [f"embeddings.{table}_embeddings.weight" for table in ("word", "position", "token_type")]
    embeddings = named(*tables, "embeddings.LayerNorm.weight", "embeddings.LayerNorm.bias")
    rows = node("EmbedLayerNormalization", *INPUTS[:2], *embeddings, INPUTS[2], also="lengths", epsilon=1e-12)
    for layer in (f"encoder.layer.{index}" for index in range(config["num_hidden_layers"])):
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        qkv = [weight(np.hstack([tensors[f"{part}.{kind}"].T for part in parts])) for kind in ("weight", "bias")]
        attended = node("Attention", rows, *qkv, "lengths", num_heads=config["num_attention_heads"])
        rows = add_and_norm(attended, rows, f"{layer}.attention.output")
        expand = f"{layer}.intermediate.dense"
        rows = add_and_norm(node("BiasGelu", product(rows, expand), *named(f"{expand}.bias")), rows, f"{layer}.output")
    inputs = [helper.make_tensor_value_info(name, onnx.TensorProto.INT32, ["batch", "tokens"]) for name in INPUTS]
    output = helper.make_tensor_value_info(rows, onnx.TensorProto.FLOAT, ["batch", "tokens", config["hidden_size"]])
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(
        helper.make_graph(nodes, "bert", inputs, [output], weights), opset_imports=versions, ir_version=9
    )


class Encoder:
    def __init__(self, checkpoint: Path, folder: Path) -> None:
        path = folder / "bert-int8.onnx"
        if not path.exists():
            quantize_dynamic(graph(checkpoint), path, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        self.session = onnxruntime.InferenceSession(path, options)

    def run(self, sequences: list[list[int]]) -> Any:
        """One batch, padded to its longest."""
        ids = np.zeros((len(sequences), max(map(len, sequences))), np.int32)
        for row, sequence in zip(ids, sequences, strict=True):
            row[: len(sequence)] = sequence
        return self.session.run(None, dict(zip(INPUTS, [ids, 0 * ids, np.sign(ids)], strict=True)))[0]

    def seconds(self, sequences: list[list[int]], sizes: list[int]) -> float:
        """The time for all the sequences, in batches of like lengths and of whichever size is quickest."""
        ids = sorted(sequences, key=len)

        def in_batches(size: int) -> float:
            return milliseconds(lambda: [self.run(ids[at : at + size]) for at in range(0, len(ids), size)]) / 1000

        return min(map(in_batches, sizes))
