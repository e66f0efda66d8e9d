"""What leaves the building: the public edition and model cards."""
