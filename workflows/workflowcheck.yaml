# Functions that workflowcheck takes for non-deterministic, but whose result depends on their arguments alone.
decls: {}
