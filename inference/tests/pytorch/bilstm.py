"""Writes bilstm.json: PyTorch's BiLSTM outputs and gradients on sequences of different lengths."""

import json
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]
from torch.nn.utils import rnn  # type: ignore[import-not-found, unused-ignore]

LENGTHS, INPUTS, HIDDEN = [3, 1, 5], 4, 3

torch.manual_seed(0)
lstm = torch.nn.LSTM(INPUTS, HIDDEN, bidirectional=True)
rows = torch.randn(sum(LENGTHS), INPUTS)
packed, _ = lstm(rnn.pack_sequence(list(rows.split(LENGTHS)), enforce_sorted=False))
output = torch.cat(rnn.unpack_sequence(packed))
output.square().sum().backward()

sides = [
    {name: getattr(lstm, f"{name}_l0{side}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
    for side in ("", "_reverse")
]
tensors = {
    "input": rows,
    "input_weight": torch.cat([side["weight_ih"] for side in sides]),
    "input_bias": torch.cat([side["bias_ih"] + side["bias_hh"] for side in sides]),
    "recurrent": torch.cat([side["weight_hh"] for side in sides]),
    "output": output,
    "recurrent_gradient": torch.cat([side["weight_hh"].grad for side in sides]),
}
lines = [
    f'"{name}": {json.dumps([round(x, 7) for x in values.flatten().tolist()])}' for name, values in tensors.items()
]
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
