"""Queries over stored tracks: search, counts, visits, maps, digests, reports and exports."""
