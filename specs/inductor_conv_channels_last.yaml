description: "A control: a convolution of a channels-last input."
framework: torch
op: F.conv2d(x, w, padding=1).relu()
inputs: {x: {shape: [2, 16, 14, 14], layout: channels_last}, w: [32, 16, 3, 3]}
target: inductor
expect: pass
