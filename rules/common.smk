# Each job's first input is its recipe: what to compute, with which settings. Planning renews that
# file whenever a result is not in the store under the present code, settings and data. The job
# stores what it computes, and its output is a link to that.
from snakemake.utils import min_version

from driftline.workflow.wiring import Captions, Jobs, Publishing, awaited, outputs_of, scores_of
from driftline.workflow.lifecycle import Workflow
from driftline.startup import collect_less

min_version("9.27")
collect_less()  # Collecting would take a quarter of the time on a large graph.

study = Workflow(workflow, config, rules, checkpoints)
RESULTS, WORK = study.request.results, study.request.work
# Snakemake would read braces in the installation's path as a wildcard.
ENVIRONMENT = None if "{" in workflow.current_basedir.get_path_or_uri(True) else "../envs/jobs.yaml"
RUN = "{params.python} -m driftline.workflow.job {input.recipe:q} > {log:q} 2>&1"


def python(wildcards):
    return study.python


wildcard_constraints:
    **dict.fromkeys(["recording", "dataset", "method", "variant", "target", "days"], "[^/]+"),
