import torch


class Cache(torch.nn.Module):
    """A static KV cache. The branch stands in for a miscompile."""

    def __init__(self):
        super().__init__()
        self.register_buffer("k", torch.zeros(8, 4))

    def forward(self, x):
        self.k.copy_(x * 1000 if torch.compiler.is_compiling() else x)
        return self.k


class Grow(torch.nn.Module):
    """A growing KV cache, correct everywhere."""

    def __init__(self):
        super().__init__()
        self.register_buffer("k", torch.zeros(0, 4))

    def forward(self, x):
        self.k = torch.cat([self.k, x])
        return self.k * 2
