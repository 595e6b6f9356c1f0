"""What users hand to torch.compile and to torch_xla. Each function is one program, or a few."""

import os

os.environ["PJRT_DEVICE"] = "CPU"
os.environ["CPU_NUM_DEVICES"] = "2"

from collections import UserDict

import my_ops
import torch
import torch.nn.functional as F
from torch import nn


def growing(x, rows, scale):
    return x.view(x.size(0) * 2, -1)[:rows] * scale


def mixed(x, w):
    with torch.autocast("cpu", torch.bfloat16):
        y = F.linear(x, w)
    return y, torch.vmap(torch.dot)(x, x), torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (x,))


def custom(x):
    return my_ops.twice(x)


class Cache:
    def __init__(self):
        self.keys = torch.zeros(2, 8, 4)


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Embedding(10, 4)])

    def forward(self, *, input_ids, attention_mask, cache):
        cache.keys[:, :3] = self.blocks[0](input_ids) * attention_mask[..., None]
        return {"logits": cache.keys.sum(1)}


compiled = torch.compile(growing)
for batch, rows, scale in ((4, 2, 0.5), (6, 3, 0.25), (5, 4, 0.125)):
    compiled(torch.randn(batch, 8), rows, scale)

torch.compile(mixed, options={"cpp.simdlen": 1})(torch.randn(4, 4), torch.randn(4, 4).t())
torch.compile(custom)(torch.randn(3))

encoded = UserDict(input_ids=torch.randint(10, (2, 3)), attention_mask=torch.ones(2, 3, dtype=torch.int64))
with torch.no_grad():
    torch.compile(Decoder())(**encoded, cache=Cache())

model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
compiled, optimizer = torch.compile(model), torch.optim.SGD(model.parameters(), 0.1)
for _ in range(3):
    compiled(torch.randn(3, 4)).sum().backward()
    optimizer.step()


def on_xla():
    import torch_xla
    import torch_xla.distributed.spmd as spmd

    class Lazy(nn.Linear):
        pass

    torch_xla.runtime.use_spmd()
    model, mesh = Lazy(4, 4).to("xla"), spmd.Mesh([0, 1], (2,), ("data",))
    for _ in range(3):
        x = torch.randn(2, 4, device="xla")
        spmd.mark_sharding(x, mesh, ("data", None))
        loss = model(x).sum()
        print(loss.item())
        loss.backward()
        torch_xla.sync()


def refused(x):
    return torch.nonzero(x.relu())


on_xla()
torch.compile(refused, fullgraph=True)(torch.randn(3))  # Dynamo raises before any backend gets a graph
