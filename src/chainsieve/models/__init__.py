"""The model file, its runtimes and the shipped models."""
