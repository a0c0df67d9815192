"""Values, protocols and plumbing that every other part shares."""
