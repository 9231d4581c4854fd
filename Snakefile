# Driftline's workflow, from download to report. docs/workflow.md explains it.
#
#   snakemake --cores 2                           the demo study in config.yaml
#   snakemake --cores 2 --configfile mine.yaml    another study
#   snakemake --cores 2 results/demo/scores.csv   one result, and only what it needs
#   snakemake --profile profiles/slurm            on a cluster


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/decode.smk"
include: "rules/score.smk"
include: "rules/report.smk"
include: "rules/publish.smk"


report: "rules/captions/workflow.rst"


rule all:
    """The report, with its scores, tables and figures."""
    default_target: study.leads
    input:
        report=rules.publish.output.page,
        scores=lambda _: scores_of(study),


rule recordings:
    """Every recording, binned."""
    input:
        recordings=outputs_of(study, "bin"),


rule models:
    """Every model, fitted and adapted."""
    input:
        models=outputs_of(study, "fit", "adapt"),


rule scores:
    """scores.csv."""
    input:
        scores=lambda _: scores_of(study),


rule figures:
    """Every figure."""
    input:
        figures=rules.publish_figures.output.done,


onsuccess:
    study.succeeded()


onerror:
    study.failed(log)
