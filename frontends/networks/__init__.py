"""Running the shipped networks, and their torch twins for training."""
