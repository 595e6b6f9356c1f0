"""Models that torch_xla's placeholders cannot trace."""

import torch
import torch.nn.functional as F
import transformers
from torch import nn


class VideoDecoder(nn.Module):
    """On tt, `up` and the cummax fail, each in its own way."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv3d(4, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU())
        self.up = nn.ConvTranspose3d(8, 8, 3, stride=2)

    def forward(self, x):
        h = self.up(self.stem(x))
        summary = F.adaptive_avg_pool2d(h[:, :, 0], 3)
        return torch.cummax(h.flatten(2)[..., :64], -1).values, summary


class Picker(nn.Module):
    def forward(self, x):
        return torch.nonzero(x > 0)


def llama():
    sizes = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(num_hidden_layers=1, **sizes))


def mixtral():
    sizes = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 4}
    config = transformers.MixtralConfig(
        num_hidden_layers=1, num_key_value_heads=2, num_local_experts=4, **sizes
    )
    return transformers.MixtralForCausalLM(config)


def wav2vec2():
    convolutions = {"conv_dim": (32, 32), "conv_stride": (5, 2), "conv_kernel": (10, 3)}
    sizes = {
        "hidden_size": 32,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "num_conv_pos_embeddings": 16,
    }
    return transformers.Wav2Vec2Model(
        transformers.Wav2Vec2Config(num_hidden_layers=1, **sizes, **convolutions)
    )
