apiVersion: v2
name: decide
description: A decision service for fleets of AI agents, on your own Redis and PostgreSQL
type: application
version: 0.2.0
appVersion: 0.2.0
