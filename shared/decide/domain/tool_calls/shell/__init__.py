"""Works out the effects of a shell command line, without running any of it."""
