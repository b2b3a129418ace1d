"""OccamLLM: a learned switch hands arithmetic to OccamNet (Dugan et al., 2024)."""
