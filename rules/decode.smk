for method in study.request.methods:
    jobs = Jobs(study, f"fit_{method}", "variant", "target")

    rule:
        """Train on the source days' calibration parts, with all seeds as one model."""
        name:
            jobs.rule
        input:
            recipe=jobs.recipe,
            source=jobs.needs("split"),
            start=jobs.needs("fit", "adapt"),
            choice=jobs.needs("choose"),
            checked=jobs.survey,
        output:
            model=f"{RESULTS}/models/{method}/{{variant}}/{{target}}/fit.safetensors",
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

    jobs = Jobs(study, f"adapt_{method}", "variant", "target", "days")

    rule:
        """Adapt the model to each new day, from only what its access class grants."""
        name:
            jobs.rule
        input:
            recipe=jobs.recipe,
            model=jobs.needs("fit", "adapt"),
            calibration=jobs.needs("split"),
            choice=jobs.needs("choose"),
            checked=jobs.survey,
        output:
            models=directory(f"{RESULTS}/models/{method}/{{variant}}/{{target}}/{{days}}"),
        log:
            jobs.log,
        benchmark:
            jobs.benchmark
        wildcard_constraints:
            days=r"(?!fit\.safetensors)[^/]+",
        priority: jobs.priority
        conda:
            ENVIRONMENT
        resources:
            **jobs.resources,
        params:
            python=python,
        shell:
            RUN


jobs = Jobs(study, "predict", "method", "variant", "days")


rule predict:
    """Decode each day's test signal. No job before `score` is given the test labels."""
    input:
        recipe=jobs.recipe,
        models=jobs.needs("fit", "adapt"),
        test=jobs.needs("split"),
    output:
        predictions=directory(f"{RESULTS}/predictions/{{method}}/{{variant}}/{{days}}"),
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


jobs = Jobs(study, "choose", "run")


rule choose:
    """Pick a tuned run's settings by its candidates' scores on validation data."""
    input:
        recipe=jobs.recipe,
        predictions=jobs.needs("predict"),
        validation=jobs.needs("split"),
    output:
        choice=directory(f"{WORK}/choices/{{run}}"),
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
