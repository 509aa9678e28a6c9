"""The cameras together: journeys across them, and the site plan."""
