"""Where money came from and where it went: exposure, links and traces."""
