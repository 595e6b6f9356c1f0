"""Ops that compilers get right, up to rounding."""

# Over x and y of one shape, and w, a square matrix.
TORCH_OPS = """
x * y + x; x / 3.0; (x * 10).floor() + (x * y).round(); x.exp() - y.exp(); F.gelu(x) * F.silu(y); F.softplus(x) - x.sigmoid()
x.tanh() + F.elu(y); (x * x).rsqrt().clamp(max=9); x.abs().pow(1.7); (x * 50).sin(); torch.remainder(x * 9, 0.7); x * y > 0.25
x.sum(-1); x.mean(0); x.abs().sum(); x.var(-1); (x + 30).std(-1); x.cumsum(-1); x.logsumexp(-1); x.norm(dim=-1)
x.softmax(-1); (x * 8).log_softmax(-1); F.layer_norm(x + 5, x.shape[-1:]); F.normalize(x); F.cosine_similarity(x, y)
x @ w; (x * y).sum(); F.linear(x, w, w[0]).relu(); (x @ w).argmax(-1); (x @ y.T).softmax(-1) @ y; x.abs() @ w.abs()
F.conv1d(x[None], y[None, :, :1]); F.avg_pool1d(x, 3, 1, 1); F.scaled_dot_product_attention(x[None], y[None], y[None], is_causal=True)
x.round().max(-1); x.round().sort(-1); (x * 2).round().topk(1); (x * 200).to(torch.int8); F.mse_loss(x, y); x.masked_fill(y > 0, -1e4).softmax(-1)
((x * x).sum(-1)[:, None] + (x * x).sum(-1) - 2 * x @ x.T).sqrt()
"""
JAX_OPS = """
x * y + x; x / 3.0; jnp.floor(x * 10 + y); jax.nn.gelu(x) * jax.nn.silu(y); jnp.sin(x * 50 + y); x * y - y * x; x / 3 * 3 == x; x * y + x > 0.25
(x * y).sum(-1); (x + 30).std(-1); jnp.cumsum(x * y, -1); jax.nn.softmax(x * 3); jax.nn.log_softmax(x + y); jax.nn.standardize(x + 5)
jnp.tanh(x @ w) @ w; (x @ w + y).argmax(-1); (x * 200).astype(jnp.int8); jnp.log(jnp.exp(x) / jnp.exp(y)); jnp.sqrt(x * x + y * y) - jnp.abs(x)
"""


def ops(text):
    return [op.strip() for op in text.replace("\n", ";").split(";") if op.strip()]


def inputs(rows, columns):
    return {"x": [rows, columns], "y": [rows, columns], "w": [columns, columns]}
