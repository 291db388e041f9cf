"""The commands that rebuild the shipped models."""
