"""Whether real models reach Tenstorrent's compiler without a card: `python benchmarks/architectures.py [NAME...]`.

Each is built small from its config, with the library's default attention and experts.
"""

import sys
import time
from typing import Any

import yaml

import opspec

SIZES = "hidden_size=64, intermediate_size=128, num_hidden_layers=1, num_attention_heads=4"
TEXT = f"vocab_size=256, {SIZES}"
DECODER = f"{TEXT}, num_key_value_heads=2"
SEQ2SEQ = (
    "d_model=64, encoder_layers=1, decoder_layers=1, encoder_attention_heads=2, decoder_attention_heads=2,"
    " encoder_ffn_dim=64, decoder_ffn_dim=64"
)
RESNET = "transformers.ResNetConfig(embedding_size=16, hidden_sizes=[16, 32, 32, 64], depths=[1] * 4, out_indices={})"
WAVE = (
    f"{SIZES}, conv_dim=(32, 32), conv_stride=(5, 2), conv_kernel=(10, 3), num_conv_pos_embeddings=16,"
    " num_conv_pos_embedding_groups=2"
)


def ids(high: int = 200, length: int = 8) -> dict[str, Any]:
    return {"shape": [1, length], "dtype": "int64", "values": {"integers": {"low": 3, "high": high}}}


def ones(*shape: int) -> dict[str, Any]:
    return {"shape": list(shape), "dtype": "int64", "values": {"constant": 1}}


WORDS = {"input_ids": ids(), "attention_mask": ones(1, 8)}
TRANSLATION = WORDS | {"decoder_input_ids": ids()}
IMAGE = {"pixel_values": [1, 3, 64, 64]}
STEP = {"shape": [1], "dtype": "int64", "values": {"constant": 10}}
# For each: the class in transformers, the arguments of its config, and the inputs.
TRANSFORMERS = {
    "bert": ("BertForMaskedLM", TEXT, WORDS),
    "gpt2": ("GPT2LMHeadModel", "vocab_size=256, n_embd=64, n_layer=1, n_head=4", WORDS),
    "llama": ("LlamaForCausalLM", DECODER, WORDS),
    "gemma2": ("Gemma2ForCausalLM", f"{DECODER}, head_dim=16, sliding_window=4", WORDS),
    "qwen3": ("Qwen3ForCausalLM", f"{DECODER}, head_dim=16", WORDS),
    "t5": ("T5ForConditionalGeneration", "vocab_size=256, d_model=64, d_ff=64, num_layers=1", TRANSLATION),
    "bart": ("BartForConditionalGeneration", f"vocab_size=256, {SEQ2SEQ}", TRANSLATION),
    "mamba": (
        "MambaForCausalLM",
        "vocab_size=256, hidden_size=32, num_hidden_layers=1",
        {"input_ids": ids()},
    ),
    "mixtral": ("MixtralForCausalLM", f"{DECODER}, num_local_experts=4", WORDS),
    "qwen3_moe": ("Qwen3MoeForCausalLM", f"{DECODER}, num_experts=4, num_experts_per_tok=2", WORDS),
    "gpt_oss": ("GptOssForCausalLM", f"{DECODER}, num_local_experts=4, num_experts_per_tok=2", WORDS),
    "wav2vec2": ("Wav2Vec2ForCTC", WAVE, {"input_values": [1, 1600], "attention_mask": ones(1, 1600)}),
    "whisper": (
        "WhisperForConditionalGeneration",
        f"{SEQ2SEQ}, max_source_positions=32",
        {"input_features": [1, 80, 64], "decoder_input_ids": ids()},
    ),
    "speech2text": (
        "Speech2TextForConditionalGeneration",
        f"vocab_size=256, conv_channels=32, {SEQ2SEQ}",
        {"input_features": [1, 32, 80], "decoder_input_ids": ids()},
    ),
    "swin": (
        "SwinModel",
        "image_size=64, embed_dim=16, depths=[2, 1], num_heads=[2, 2], window_size=4",
        IMAGE,
    ),
    "detr": ("DetrForObjectDetection", f"backbone_config={RESNET.format([4])}, {SEQ2SEQ}", IMAGE),
    "rt_detr": (
        "RTDetrForObjectDetection",
        "backbone_config=transformers.RTDetrResNetConfig(embedding_size=16, hidden_sizes=[16, 32, 32, 64],"
        f" depths=[1] * 4, out_indices=[2, 3, 4]), {SEQ2SEQ}, encoder_hidden_dim=64, num_queries=10,"
        " encoder_in_channels=[32, 32, 64], decoder_in_channels=[64] * 3",
        IMAGE,
    ),
    "yolos": ("YolosForObjectDetection", f"{SIZES}, image_size=[32, 48], num_detection_tokens=4", IMAGE),
    "segformer": ("SegformerForSemanticSegmentation", "depths=[1] * 4, decoder_hidden_size=32", IMAGE),
    "upernet": (
        "UperNetForSemanticSegmentation",
        f"backbone_config={RESNET.format([1, 2, 3, 4])}, hidden_size=32, use_auxiliary_head=False",
        IMAGE,
    ),
    "mask2former": (
        "Mask2FormerForUniversalSegmentation",
        "backbone_config=transformers.SwinConfig(embed_dim=16, depths=[1] * 4, num_heads=[2] * 4, window_size=2,"
        " out_indices=[1, 2, 3, 4]), feature_size=64, mask_feature_size=64, hidden_dim=64, encoder_layers=1,"
        " decoder_layers=2, num_queries=4",
        IMAGE,
    ),
}
DIFFUSERS = {
    "unet": (
        "UNet2DConditionModel(block_out_channels=(32, 64), layers_per_block=1, cross_attention_dim=32,"
        " down_block_types=('CrossAttnDownBlock2D', 'DownBlock2D'),"
        " up_block_types=('UpBlock2D', 'CrossAttnUpBlock2D'))",
        {"sample": [1, 4, 16, 16], "timestep": STEP, "encoder_hidden_states": [1, 8, 32]},
    ),
    "vae": (
        "AutoencoderKL(block_out_channels=(32, 32), down_block_types=('DownEncoderBlock2D',) * 2,"
        " up_block_types=('UpDecoderBlock2D',) * 2)",
        {"sample": [1, 3, 32, 32]},
    ),
    "dit": (
        "DiTTransformer2DModel(num_attention_heads=2, attention_head_dim=16, num_layers=1, sample_size=8)",
        {"hidden_states": [1, 4, 8, 8], "timestep": STEP, "class_labels": STEP},
    ),
    "flux": (
        "FluxTransformer2DModel(in_channels=4, num_layers=1, num_single_layers=1, attention_head_dim=16,"
        " num_attention_heads=2, joint_attention_dim=32, pooled_projection_dim=32, axes_dims_rope=(4, 4, 8))",
        {
            "hidden_states": [1, 16, 4],
            "encoder_hidden_states": [1, 8, 32],
            "pooled_projections": [1, 32],
            "timestep": [1],
            "img_ids": [16, 3],
            "txt_ids": [8, 3],
        },
    ),
}
MODELS = {
    name: (f"transformers.{model}(transformers.{model}.config_class({config}))", inputs)
    for name, (model, config, inputs) in TRANSFORMERS.items()
} | {name: (f"diffusers.{model}", inputs) for name, (model, inputs) in DIFFUSERS.items()}


def main(names: list[str]) -> None:
    answered = 0
    for name in names:
        constructor, inputs = MODELS[name]
        op = {"constructor": constructor, "call": f"op({', '.join(f'{n}={n}' for n in inputs)})[0]"}
        keys = {"framework": "torch", "op": op, "inputs": inputs, "dtype": "bfloat16", "expect": "pass"}
        spec = opspec.parse(yaml.safe_dump(keys | {"target": "tt", "compile": {"device": "compile-only"}}))
        started, result = time.monotonic(), opspec.run(spec)
        answered += result.verdict in ("passed", "different")
        said = "compiles" if result.verdict == "passed" else f"{result.verdict}: {result.details[0][:300]}"
        print(f"{name:12} {time.monotonic() - started:5.1f} s  {said}", flush=True)
    print(f"{answered} of {len(names)} got the compiler's own answer")


if __name__ == "__main__":
    main(sys.argv[1:] or list(MODELS))
