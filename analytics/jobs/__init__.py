"""Background work: jobs under leases, and the child processes that do the heavy part."""
