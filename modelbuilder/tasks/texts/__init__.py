"""What entities, answers and similarity share: their rows are exact texts, and each gets one answer."""
