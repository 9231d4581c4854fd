# Driftline's workflow. The rules only schedule: the store decides what is out of date.
#
#   snakemake --cores 2                           the demo study in config.yaml
#   snakemake --cores 2 --configfile mine.yaml    another study
#   snakemake --cores 2 --config out=elsewhere    another output folder
#   snakemake --profile profiles/slurm            on a cluster


include: "rules/common.smk"


workdir: WORK


rule all:
    input:
        refs(last_jobs()) or "schedule.json",  # A rule with no input would run.


include: "rules/data.smk"
include: "rules/decode.smk"
include: "rules/report.smk"
