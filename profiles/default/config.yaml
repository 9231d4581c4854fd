# Snakemake applies this profile by itself.
rerun-triggers: mtime   # Planning renews a job's recipe whenever anything behind it changes.
nolock: true            # Driftline holds its own lock, which dies with its process.
ignore-incomplete: true # Planning checks every output against the store.
scheduler: greedy       # The default starts a solver for each round of jobs.
show-failed-logs: true
keep-going: true        # One failed job does not stop the others.
