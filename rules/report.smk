rule score:
    """Compare the predictions with the test labels."""
    input:
        needs("score"),
    output:
        "refs/score/{name}.ref",
    log:
        "logs/score/{name}.log",
    resources:
        **asks("score"),
    shell:
        RUN_JOB


rule embed:
    """Run t-SNE on the networks' features."""
    input:
        needs("embed"),
    output:
        "refs/embed/{name}.ref",
    log:
        "logs/embed/{name}.log",
    resources:
        **asks("embed"),
    shell:
        RUN_JOB


rule report:
    """Draw the tables, the figures and the page."""
    input:
        needs("report"),
    output:
        "refs/report/{name}.ref",
    log:
        "logs/report/{name}.log",
    resources:
        **asks("report"),
    shell:
        RUN_JOB


rule publish:
    """Copy the report out of the store."""
    input:
        needs("publish"),
    output:
        "refs/publish/{name}.ref",
    log:
        "logs/publish/{name}.log",
    localrule: True
    shell:
        RUN_JOB
