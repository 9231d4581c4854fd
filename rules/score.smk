jobs = Jobs(study, "score", "dataset")


rule score:
    """Compare the predictions, and any ensembles of them, with the test labels."""
    input:
        recipe=jobs.recipe,
        predictions=jobs.needs("predict"),
        labels=jobs.needs("split"),
    output:
        scores=f"{WORK}/scores/{{dataset}}.csv",
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    priority: jobs.priority
    conda:
        ENVIRONMENT
    resources:
        **jobs.resources,
    params:
        python=python,
    shell:
        RUN


jobs = Jobs(study, "embed", "target")


rule embed:
    """Run t-SNE on the networks' features."""
    input:
        recipe=jobs.recipe,
        features=jobs.needs("predict"),
    output:
        embeddings=directory(f"{WORK}/embeddings/{{target}}"),
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    priority: jobs.priority
    conda:
        ENVIRONMENT
    resources:
        **jobs.resources,
    params:
        python=python,
    shell:
        RUN
