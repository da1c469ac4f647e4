# Read by `dagster dev` in this folder when DAGSTER_HOME is not set.
telemetry:
  enabled: false
