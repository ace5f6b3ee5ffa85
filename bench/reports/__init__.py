"""Tables, figures and pages made from entries. Nothing here imports a plugin."""
