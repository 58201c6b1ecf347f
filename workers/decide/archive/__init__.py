"""The archive worker: moves what is settled from Redis to SQL."""
