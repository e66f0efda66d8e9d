"""What is built on the road: history, model cards, verification and starter configs."""
