"""Configuration: the environment, the data folder and the settings files."""
