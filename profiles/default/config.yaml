# Snakemake applies this profile by itself.
nolock: true            # Driftline holds its own lock, which dies with its process.
drop-metadata: true     # The store decides what is out of date.
scheduler: greedy       # The default starts a solver for each round of jobs.
show-failed-logs: true
keep-going: true        # One failed job does not stop the others.
