"""The chat worker: asks in Slack and Telegram, and takes the answers that are given there."""
