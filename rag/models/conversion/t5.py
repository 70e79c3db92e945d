"""Converting a T5 v1.1 model, such as FLAN-T5."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs import common_spec
from safetensors import safe_open


def convert(source: Path, target: Path, config: dict[str, Any]) -> None:
    spec = specs.TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        pre_norm=True,
        activation=common_spec.Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    weights = _Weights(source / "model.safetensors")
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        _fill_stack(stack, name, weights, config.get("relative_attention_max_distance", 128))
    weights.quantize(spec.encoder.embeddings[0], "shared")
    weights.quantize(spec.decoder.embeddings, "shared")
    weights.quantize(spec.decoder.projection, "lm_head")

    # Inputs arrive as ids, so each token's name is its id.
    vocabulary = [str(number) for number in range(config["vocab_size"])]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    start = str(config["decoder_start_token_id"])
    spec.config.bos_token = spec.config.unk_token = spec.config.decoder_start_token = start
    spec.config.eos_token = str(config["eos_token_id"])
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    spec.validate()
    spec.optimize()  # stores the shared embeddings once
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


class _Weights:
    """Reads and quantizes one tensor at a time. All of them in float32 would take 3 GB."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str) -> np.ndarray:
        # Opened for each tensor, so that the mapped pages already read are released.
        with safe_open(self._path, "numpy") as file:
            return np.asarray(file.get_tensor(f"{name}.weight"), np.float32)

    def quantize(self, layer: Any, *names: str) -> None:
        matrix = np.concatenate([self.read(name) for name in names])
        layer.weight_scale = 127 / np.abs(matrix).max(axis=1).clip(1e-12)
        matrix *= layer.weight_scale[:, None]
        layer.weight = np.rint(matrix, out=matrix).astype(np.int8)


def _fill_stack(stack: Any, name: str, weights: _Weights, max_distance: int) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights.read(f"{name}.final_layer_norm")
    # The first block's position bias serves every block.
    bias = weights.read(f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias")
    for number, layer in enumerate(stack.layer):
        block = f"{name}.block.{number}.layer"
        _fill_attention(layer.self_attention, f"{block}.0", "SelfAttention", ["qkv", "o"], weights)
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = np.int32(max_distance)
        if name == "decoder":
            groups = ["q", "kv", "o"]
            _fill_attention(layer.attention, f"{block}.1", "EncDecAttention", groups, weights)
        dense = f"{block}.{2 if name == 'decoder' else 1}"
        layer.ffn.layer_norm.gamma = weights.read(f"{dense}.layer_norm")
        weights.quantize(layer.ffn.linear_0, f"{dense}.DenseReluDense.wi_0")
        weights.quantize(layer.ffn.linear_0_noact, f"{dense}.DenseReluDense.wi_1")
        weights.quantize(layer.ffn.linear_1, f"{dense}.DenseReluDense.wo")


def _fill_attention(
    attention: Any, prefix: str, module: str, groups: list[str], weights: _Weights
) -> None:
    """Each of `groups` names the projections that CTranslate2 keeps in one matrix."""
    attention.queries_scale = 1.0
    attention.layer_norm.gamma = weights.read(f"{prefix}.layer_norm")
    for linear, group in zip(attention.linear, groups, strict=True):
        weights.quantize(linear, *(f"{prefix}.{module}.{part}" for part in group))
