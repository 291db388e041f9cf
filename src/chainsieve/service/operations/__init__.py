"""Keeping a deployment in order: backups, list updates and a check-up."""
