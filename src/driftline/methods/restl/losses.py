"""Distances are Euclidean and not squared, and margins are one."""

import torch
from torch import Tensor
from torch.nn import functional


def task_terms(features: Tensor, prototypes: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """For each trial: the distance to its class's prototype, and the mean hinge to the others."""
    distances = (features[:, None] - prototypes).norm(dim=2)
    own = distances.gather(1, classes[:, None])
    hinges = (own - distances + 1).relu().sum(dim=1) - 1  # less that of its own class
    return own[:, 0], hinges / (len(prototypes) - 1)


def task_loss(features: Tensor, prototypes: Tensor, classes: Tensor) -> Tensor:
    """Each class in the batch weighs the same in the first term."""
    own, hinges = task_terms(features, prototypes, classes)
    means, present = class_means(own[:, None], classes, len(prototypes))
    return means.sum() / present.sum() + hinges.mean()


def class_means(values: Tensor, classes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(class, width), and whether each class has any."""
    members = (torch.arange(count, device=classes.device)[:, None] == classes).float()
    sizes = members.sum(dim=1, keepdim=True)
    return members @ values / sizes.clamp(min=1), sizes > 0


def subject_loss(in_task: Tensor, at_rest: Tensor, people: Tensor) -> Tensor:
    """Row i of both is of `people[i]`. Every pair in the batch is a positive or a negative.

    Distances are averaged before the hinge, as in the authors' code.
    """
    alike = people[:, None] == people
    others = ~torch.eye(len(people), dtype=torch.bool, device=people.device)
    hinges = []
    for one, other in (in_task, in_task), (at_rest, at_rest), (in_task, at_rest):
        distances = torch.cdist(one, other)
        positive, negative = (
            (distances * pairs).sum() / pairs.sum().clamp(min=1)
            for pairs in (alike & others if one is other else alike, ~alike)
        )
        hinges.append(functional.relu(positive - negative + 1))
    return torch.stack(hinges).mean()
