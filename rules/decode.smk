rule fit:
    """Train one model, with its seeds stacked, on the source days."""
    input:
        needs("fit"),
    output:
        "refs/fit/{name}.ref",
    log:
        "logs/fit/{name}.log",
    priority: 1
    resources:
        **asks("fit"),
    shell:
        RUN_JOB


rule choose:
    """Pick each tuned run's settings by their validation scores."""
    input:
        needs("choose"),
    output:
        "refs/choose/{name}.ref",
    log:
        "logs/choose/{name}.log",
    resources:
        **asks("choose"),
    shell:
        RUN_JOB


rule decode:
    """Adapt a model to new days, and predict their test parts."""
    input:
        needs("decode"),
    output:
        "refs/decode/{name}.ref",
    log:
        "logs/decode/{name}.log",
    resources:
        **asks("decode"),
    shell:
        RUN_JOB


rule train_on_gpu:
    """A `fit` or `decode` job that trains with CUDA."""
    input:
        needs("train_on_gpu"),
    output:
        "refs/train_on_gpu/{name}.ref",
    log:
        "logs/train_on_gpu/{name}.log",
    resources:
        **asks("train_on_gpu", "gpu"),
        gpu=1,
    shell:
        RUN_JOB
