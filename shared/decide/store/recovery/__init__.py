"""Makes the two stores agree: all is merged into the archive, and Redis is rebuilt from that.

An upgrade, a restore and `decide doctor --recover` all go this way.
"""
