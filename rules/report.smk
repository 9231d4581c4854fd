jobs = Jobs(study, "tables", "study")


rule tables:
    """Summarise the scores, and test the differences between methods."""
    input:
        recipe=jobs.recipe,
        scores=jobs.needs("score"),
        survey=jobs.needs("survey"),
        choices=jobs.needs("choose"),
    output:
        tables=report(
            directory(f"{WORK}/tables/{{study}}"),
            patterns=["tables/{table}.csv"],
            caption="captions/table.rst",
            category="Tables",
        ),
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
        captions=lambda wildcards, output: Captions(output[0]),
    shell:
        RUN


jobs = Jobs(study, "draw", "study", "kind")


rule draw:
    """Draw the figures of the data, of the scores and predictions, or of the features."""
    input:
        recipe=jobs.recipe,
        survey=jobs.needs("survey"),
        scores=jobs.needs("score", "choose"),
        examples=jobs.needs("predict", "split"),
        embeddings=jobs.needs("embed"),
    output:
        figures=report(
            directory(f"{WORK}/figures/{{study}}/{{kind}}"),
            patterns=["figures/{figure}.png"],
            caption="captions/figure.rst",
            category="Figures",
        ),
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
        captions=lambda wildcards, output: Captions(output[0]),
    shell:
        RUN


jobs = Jobs(study, "report", "study")


rule report:
    """Put the tables and figures on one page."""
    input:
        recipe=jobs.recipe,
        tables=jobs.needs("tables"),
        figures=jobs.needs("draw"),
    output:
        report=directory(f"{WORK}/reports/{{study}}"),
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


jobs = Jobs(study, "index")


rule index:
    """Link the reports of a list of studies, with the verdicts on their papers' claims."""
    input:
        recipe=jobs.recipe,
        reports=jobs.needs("report"),
    output:
        index=directory(f"{WORK}/index"),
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
