"""Reproductions of Chen et al. (TOSEM 2021) and Haque et al. (SANER 2021), as baselines for the shipped models."""
