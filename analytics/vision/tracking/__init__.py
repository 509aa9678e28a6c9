"""From masks to whole journeys, and their visits to zones."""
