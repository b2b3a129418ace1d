"""What the explorers share: settings, models, jobs, caches, links and errors."""
