# snakemake --profile profiles/slurm --config partition=NAME account=NAME gpu_type=NAME
executor: slurm
jobs: 100                       # in the queue at once
retries: 2                      # each with twice the memory and time
latency-wait: 60                # A shared file system may be slow to show a node's files.
slurm-requeue: true             # A pre-empted job goes on from its checkpoint.
slurm-status-command: squeue    # It works without an accounting database.
slurm-init-seconds-before-status-checks: 10   # Each of the ten stages waits for a look at the queue.
