"""From pictures to clean masks, and noticing when the view itself is lost."""
