"""A decision as others see it: as JSON, a history, a notice, a bead or a Markdown record."""
