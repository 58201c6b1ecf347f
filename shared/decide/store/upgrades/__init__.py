"""Brings a store to this release's format, in one numbered step for each earlier format."""
