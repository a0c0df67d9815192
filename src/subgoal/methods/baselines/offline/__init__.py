"""The baselines that learn from logs, as OGBench (Park et al. 2025) sets them up."""
