"""Making, keeping, preparing and giving talks."""
