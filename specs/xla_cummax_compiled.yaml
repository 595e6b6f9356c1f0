description: "The error of xla_cummax_ret_check, through torch.compile."
framework: torch
op: torch.cummax(x, dim=-1).values
inputs: {x: [1, 17]}
expect:
  error: The shape doesn't match when replacing
