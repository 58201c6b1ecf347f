"""Adapters that have a person approve an agent framework's tool calls. Each needs its extra."""
