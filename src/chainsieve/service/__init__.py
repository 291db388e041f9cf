"""The guard, watcher, store, HTTP API and console."""
