"""What every study shares: tasks, the cluster, scoring, intervals and tables."""
