"""Reports, studies and tournaments."""
