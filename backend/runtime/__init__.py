"""What the explorers share: work and jobs, the result cache, records, settings and errors."""
