"""A few steps of training a small network, each in an NVTX range."""

import torch

torch.manual_seed(1)
network = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 1)).cuda()
inputs, targets = torch.randn(1024, 256).cuda(), torch.randn(1024, 1).cuda()
for _ in range(5):
    with torch.cuda.nvtx.range("step"):
        loss = torch.nn.functional.mse_loss(network(inputs), targets)
        loss.backward()
        with torch.no_grad():
            for weights in network.parameters():
                weights -= 0.01 * weights.grad
                weights.grad = None
print(loss.item())
