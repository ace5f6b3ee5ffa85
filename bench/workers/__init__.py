"""Running tasks in processes, on a cluster or on threads."""
