"""The commands that talk to a running service. `main.py` lists them all."""
