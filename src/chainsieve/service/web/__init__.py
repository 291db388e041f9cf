"""The console, the HTTP API and monitoring."""
