"""Converting a BERT, RoBERTa or XLM-R model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs import common_spec
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer, processors

Weights = dict[str, np.ndarray]

FAMILIES = ("bert", "roberta", "xlm-roberta")
ACTIVATIONS = {"gelu": "GELU", "gelu_new": "GELUTanh", "relu": "RELU"}
# The small layers above the encoder run in NumPy. Each has one name in BERT, another in RoBERTa.
HEAD_LAYERS = {
    "dense": ("classifier.dense", "pooler.dense"),
    "output": ("classifier.out_proj", "classifier", "qa_outputs"),
}


def convert(source: Path, target: Path, config: dict[str, Any]) -> None:
    if config.get("model_type") not in FAMILIES:
        raise ValueError(f"its type is {config.get('model_type')}, not {' or '.join(FAMILIES)}")
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("only absolute position embeddings are supported")
    if any(module["type"].endswith("Dense") for module in read_json(source / "modules.json")):
        raise ValueError("a dense layer after pooling is not supported")

    weights = _load_weights(source / "model.safetensors")
    positions = weights["embeddings.position_embeddings.weight"]
    if config["model_type"] != "bert":
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    np.savez(target / "head.npz", allow_pickle=False, **_head(weights))
    _encoder_spec(config, weights, positions).save(str(target))
    _tokenizer(source, config).save(str(target / "tokenizer.json"), pretty=False)

    limit = read_json(source / "sentence_bert_config.json").get("max_seq_length") or 512
    pooling = read_json(source / "1_Pooling" / "config.json")
    card = {
        "max_tokens": min(limit, len(positions)),
        "segments": config.get("type_vocab_size", 2) > 1,
        "first_token": pooling.get("pooling_mode_cls_token", pooling.get("pooling_mode") == "cls"),
        "prompts": read_json(source / "config_sentence_transformers.json").get("prompts", {}),
        "labels": [label for _, label in sorted(config.get("id2label", {}).items())],
    }
    (target / "card.json").write_text(json.dumps(card), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _load_weights(path: Path) -> Weights:
    weights = {}
    for name, value in load_file(path).items():
        name = name.removeprefix("bert.").removeprefix("roberta.")
        name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
        weights[name] = value.astype(np.float32, copy=False)
    return weights


def _head(weights: Weights) -> Weights:
    head = {}
    for layer, names in HEAD_LAYERS.items():
        if name := next((name for name in names if f"{name}.weight" in weights), None):
            head[f"{layer}_weight"] = weights[f"{name}.weight"]
            head[f"{layer}_bias"] = weights[f"{name}.bias"]
    return head


def _encoder_spec(config: dict[str, Any], weights: Weights, positions: np.ndarray) -> Any:
    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma = weights[f"{name}.LayerNorm.weight"]
        spec.beta = weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation[ACTIVATIONS[config["hidden_act"]]],
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    words = weights["embeddings.word_embeddings.weight"]
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = positions
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        prefix = f"encoder.layer.{number}"
        projections = [f"{prefix}.attention.self.{part}" for part in ("query", "key", "value")]
        linear(layer.self_attention.linear[0], *projections)
        linear(layer.self_attention.linear[1], f"{prefix}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{prefix}.attention.output")
        linear(layer.ffn.linear_0, f"{prefix}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{prefix}.output.dense")
        norm(layer.ffn.layer_norm, f"{prefix}.output")

    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config.get("layer_norm_eps", 1e-12)
    # Inputs arrive as ids, so the vocabulary only has to be the right size.
    spec.register_vocabulary([str(number) for number in range(len(words))])
    spec.config.unk_token = "0"
    spec.validate()
    spec.optimize(quantization="int8")
    return spec


def _tokenizer(source: Path, config: dict[str, Any]) -> Any:
    if (source / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(source / "tokenizer.json"))
    if config["model_type"] == "bert":
        lowercase = read_json(source / "tokenizer_config.json").get("do_lower_case", True)
        return BertWordPieceTokenizer(str(source / "vocab.txt"), lowercase=lowercase)
    tokenizer = ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
    tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", config["eos_token_id"]), ("<s>", config["bos_token_id"]), add_prefix_space=False
    )
    return tokenizer
