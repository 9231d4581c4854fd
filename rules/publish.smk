# With `update`, Snakemake leaves the earlier files in place until they are replaced.
jobs = Publishing(study, "publish")


rule publish:
    """Copy the whole report out of the store, with its timings and provenance."""
    input:
        recipe=jobs.recipe,
        report=jobs.needs("report", "index"),
    output:
        page=update(f"{RESULTS}/{study.request.page}"),
        others=[update(f"{RESULTS}/{name}") for name in study.request.beside_page],
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
    params:
        python=python,
    shell:
        RUN


jobs = Publishing(study, "publish_file", "file")


rule publish_file:
    """Copy out scores.csv, one table or one figure."""
    input:
        recipe=jobs.recipe,
        drawn=jobs.needs("tables", "draw"),
        after=jobs.whole,
    output:
        file=update(f"{RESULTS}/{{file}}"),
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    wildcard_constraints:
        file=r"([^/]+/)?(scores\.csv|tables/[^/]+|figures/[^/]+)|[^/]+/report\.html",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
    params:
        python=python,
    shell:
        RUN


jobs = Publishing(study, "publish_figures")


rule publish_figures:
    """Copy out every figure."""
    input:
        recipe=jobs.recipe,
        drawn=jobs.needs("draw"),
        after=jobs.whole,
    output:
        done=touch(f"{WORK}/figures-published"),
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
    params:
        python=python,
    shell:
        RUN
