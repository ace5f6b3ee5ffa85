"""Training the shipped networks. This needs the extra `train`, which brings torch."""
