"""What runs leave behind, and what follows from it. Nothing here imports a plugin."""
