# The five papers as one graph, with an index of their tables, figures and claims.
name: all
studies: [unspc.yaml, spint.yaml, orthoschema.yaml, dactm.yaml, restl.yaml]
