"""Sends decisions through a fleet of processes while breaking them, then checks the promises."""
