rule download:
    """Fetch and verify the files that the download cache lacks."""
    output:
        "refs/download/{name}.ref",
    log:
        "logs/download/{name}.log",
    localrule: True
    shell:
        RUN_JOB


rule simulate:
    """Write the simulated files."""
    input:
        needs("simulate"),
    output:
        "refs/simulate/{name}.ref",
    log:
        "logs/simulate/{name}.log",
    resources:
        **asks("simulate"),
    shell:
        RUN_JOB


rule prepare:
    """Read and bin one day's files, and cut them into parts."""
    input:
        needs("prepare"),
    output:
        "refs/prepare/{name}.ref",
    log:
        "logs/prepare/{name}.log",
    resources:
        **asks("prepare"),
    shell:
        RUN_JOB


rule survey:
    """Check that the recordings fit together."""
    input:
        needs("survey"),
    output:
        "refs/survey/{name}.ref",
    log:
        "logs/survey/{name}.log",
    resources:
        **asks("survey"),
    shell:
        RUN_JOB
