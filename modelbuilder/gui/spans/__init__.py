"""Shows texts with marked spans, and lets people mark them."""
