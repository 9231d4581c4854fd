"""Reading a published study. The rig imports this package, so only `reader` may import pandas."""
