"""The resumable training loop that both networks use."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import torch
from rich.progress import Progress
from torch import Tensor

from mcgurk.frontends.network import DELAY
from mcgurk.models.training.default.networks import Classifier
from mcgurk.models.training.default.sequence import Successions, loss_gradient

WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 250
Batch = tuple[Tensor, Tensor]  # inputs, and a label for each frame


class Trainer:
    """`frame_share` of the gradient is cross-entropy's, and the rest is that of whole paths."""

    def __init__(
        self, classifier: Classifier, checkpoint: Path, steps: int, rate: float, frame_share: float
    ) -> None:
        self.classifier, self.step, self._frame_share = classifier, 0, frame_share
        self._checkpoint, self._steps, self._rate = checkpoint, steps, rate
        self._successions = Successions(len(classifier.states.prior))
        torch.set_flush_denormal(True)  # the odds of hopeless paths would crawl otherwise
        # Muon learns the hidden matrices in about half the steps that Adam needs.
        matrices = [p for p in classifier.encoder.blocks.parameters() if p.ndim == 2]
        others = [p for p in classifier.parameters() if all(p is not m for m in matrices)]
        self._optimisers = [
            torch.optim.Muon(matrices, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            self.step = saved["step"]
            classifier.load_state_dict(saved["weights"])
            for optimiser, state in zip(self._optimisers, saved["optimisers"], strict=True):
                optimiser.load_state_dict(state)

    def run(self, next_batch: Callable[[], Batch], until: int, title: str) -> None:
        losses = []
        with Progress() as progress:
            task = progress.add_task(title, total=self._steps, completed=self.step)
            while self.step < until:
                losses.append(self._update(*next_batch()))
                progress.advance(task)
                if self.step % CHECKPOINT_STEPS == 0 or self.step == until:
                    self._save()
                    progress.log(f"{title}: step {self.step}, loss {fmean(losses):.3f}")
                    losses.clear()

    def _update(self, inputs: Tensor, labels: Tensor) -> float:
        self.step += 1
        remaining = 1 - self.step / self._steps
        rate = self._rate * min(self.step / WARM_UP_STEPS, 1, 0.01 + remaining / 0.7)
        self.classifier.states.count(labels, max(1 / (self.step + 1), 1e-3))
        loss = self._backward(inputs, labels)
        torch.nn.utils.clip_grad_norm_(self.classifier.parameters(), 2.0, foreach=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return loss

    def _backward(self, inputs: Tensor, labels: Tensor) -> float:
        """Leaves the gradient of both losses, and gives the cross-entropy."""
        labels = labels[:, :-DELAY].T.contiguous()
        self._successions.count(labels.numpy())
        states = self.classifier.states
        with torch.autocast("cpu", torch.bfloat16):
            features = self.classifier.encoder(inputs)[0][:, DELAY:].permute(1, 2, 0).contiguous()
            means = states.means()
            products = torch.bmm(means.bfloat16().expand(len(labels), -1, -1), features)
        lengths = 0.5 * means.square().sum(dim=1, keepdim=True)
        with torch.no_grad():
            ratios = products.float().sub_(lengths)
            roots = ratios.sub_(ratios.amax(dim=1, keepdim=True)).clamp_(min=-80).mul_(0.5).exp_()
            found = roots.numpy(), labels.numpy(), states.prior.numpy(), self._successions
            gradient, loss = loss_gradient(*found, self._frame_share)
            to_ratios = torch.from_numpy(gradient)
            to_lengths = -to_ratios.sum(dim=0).sum(dim=1, keepdim=True)
        torch.autograd.backward([products, lengths], [to_ratios.bfloat16(), to_lengths])
        return loss

    def _save(self) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        weights = self.classifier.state_dict()
        torch.save({"step": self.step, "weights": weights, "optimisers": optimisers}, partial)
        partial.replace(self._checkpoint)
