"""OrthoSchema (Tian et al., arXiv 2508.08681): the multi-task network, with its three additions.

Those are the orthogonality loss, the recording-identity head and selective transfer. A new day's
spatial filter is always trained, as its units may be others; the paper does not say.
"""

from dataclasses import replace

from driftline.methods import multitask

METHOD = replace(
    multitask.METHOD,
    summary="The multi-task network with orthogonal features, of which a stable few are fine-tuned",
    defaults={"orthogonality_weight": 0.005, "identity_weight": 0.1, "selective": True},
)
