checkpoint gather:
    """Wait for what planning must see: files that other rules make or, on a cluster, bins and parts."""
    input:
        awaited=lambda wildcards: awaited(study, wildcards.what),
    output:
        done=touch(f"{WORK}/gathered/{{what}}"),
    log:
        f"{WORK}/logs/gather/{{what}}.log",
    localrule: True


jobs = Jobs(study, "download", "file")


rule download:
    """Fetch one public file into the download cache, and verify its digest."""
    input:
        recipe=jobs.recipe,
    output:
        files=directory(f"{WORK}/downloads/{{file}}"),
    log:
        jobs.log,
    benchmark:
        jobs.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    threads: 0
    resources:
        downloads=1,
    params:
        python=python,
    shell:
        RUN


jobs = Jobs(study, "simulate", "dataset")


rule simulate:
    """Write simulated days as NWB files."""
    input:
        recipe=jobs.recipe,
    output:
        files=directory(f"{WORK}/simulated/{{dataset}}"),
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


jobs = Jobs(study, "bin", "recording")


rule bin:
    """Check one day's files, and bin them into signal(time, channel) and behaviour."""
    input:
        recipe=jobs.recipe,
        files=jobs.files,
        fetched=jobs.needs("download", "simulate"),
    output:
        recording=directory(f"{RESULTS}/recordings/{{recording}}.zarr"),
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


jobs = Jobs(study, "split", "recording")


rule split:
    """Cut a recording into calibration and test parts, with signal and labels apart."""
    input:
        recipe=jobs.recipe,
        recording=jobs.needs("bin"),
    output:
        parts=directory(f"{WORK}/parts/{{recording}}"),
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


jobs = Jobs(study, "survey", "dataset")


rule survey:
    """Check that the recordings fit together: their units, channels, and no copies."""
    input:
        recipe=jobs.recipe,
        parts=jobs.needs("split"),
    output:
        survey=f"{WORK}/surveys/{{dataset}}.json",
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
