"""What every package shares: arrays, errors, kernels, saved state and schedules."""
