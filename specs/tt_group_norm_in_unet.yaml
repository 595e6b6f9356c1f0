description: "The same GroupNorm, taken from a UNet. For a model of the hub, use from_pretrained as the constructor."
framework: torch
op:
  constructor: diffusers.UNet2DConditionModel(block_out_channels=(32, 512), down_block_types=("DownBlock2D",) * 2, up_block_types=("UpBlock2D",) * 2, layers_per_block=1, cross_attention_dim=32)
  module_path: down_blocks[1].resnets[0].norm2
inputs:
  x: {shape: [1, 512, 16, 16], values: {normal: {mean: 10}}}
dtype: bfloat16
target: tt
expect: pass
