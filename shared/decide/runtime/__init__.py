"""What every long-running process needs: its main loop, and its log."""
