"""The text network sums its n-grams' embeddings, weighted by TF-IDF, and passes them through one hidden layer."""

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.trainers.network.text.spec import LEAK

_HIDDEN_DROPOUT = 0.1
_EPSILON = 1e-9


class BagNetwork(nn.Module):
    def __init__(self, ngrams: int, side_columns: int, width: int, outputs: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.01 * torch.randn(ngrams, width))
        self.side = nn.Parameter(0.01 * torch.randn(side_columns, width))
        self.hidden_bias = nn.Parameter(torch.zeros(width))
        self.output = nn.Parameter(torch.randn(width, outputs) / width**0.5)
        self.output_bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, ngrams: csr_matrix, side: np.ndarray) -> Tensor:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(self.output.device)

        # Only the batch's own n-grams are looked up, so the gradient has one row for each and no others.
        present = np.zeros(ngrams.shape[1], bool)
        present[ngrams.indices] = True
        used = np.flatnonzero(present)
        slots = np.empty(len(present), np.int64)
        slots[used] = np.arange(len(used))
        table = functional.embedding(tensor(used), self.embeddings, sparse=True)
        entries, starts = tensor(slots[ngrams.indices]), tensor(ngrams.indptr[:-1].astype(np.int64))
        bags = functional.embedding_bag(entries, table, starts, mode="sum", per_sample_weights=tensor(ngrams.data))
        hidden = functional.leaky_relu(bags + tensor(side) @ self.side + self.hidden_bias, LEAK)
        return functional.dropout(hidden, _HIDDEN_DROPOUT, self.training) @ self.output + self.output_bias


class RowAdagrad:
    """Adagrad, under which rare n-grams take large steps, with one sum of squares for each embedding.

    torch.optim's has one for each weight, which doubles the memory, and its sparse steps are slower.
    """

    def __init__(self, model: BagNetwork, rate: float) -> None:
        self._parameters = [parameter for parameter in model.parameters() if parameter.numel()]
        shapes = (each[:, :1] if each is model.embeddings else each for each in self._parameters)
        self._squares = [*map(torch.zeros_like, shapes)]
        self._rate = rate

    def step(self, loss: Tensor, ramp: float) -> None:
        gradients = torch.autograd.grad(loss, self._parameters)
        with torch.no_grad():
            for parameter, squares, gradient in zip(self._parameters, self._squares, gradients, strict=True):
                if gradient.is_sparse:
                    merged = gradient.coalesce()
                    rows, values = merged.indices()[0], merged.values()
                    squares.index_add_(0, rows, values.square().mean(1, keepdim=True))
                    step = values * (squares[rows] + _EPSILON).rsqrt() * (-self._rate * ramp)
                    parameter.index_add_(0, rows, step)
                else:
                    squares.addcmul_(gradient, gradient)
                    parameter.addcdiv_(gradient, (squares + _EPSILON).sqrt(), value=-self._rate * ramp)
