"""Running and operating the service: the commands that may talk to Redis themselves."""
