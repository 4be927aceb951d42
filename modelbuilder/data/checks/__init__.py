"""What training would meet, found before it starts."""
