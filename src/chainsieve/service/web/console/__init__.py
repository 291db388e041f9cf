"""The review console: pages made on the server, with a little script for keys and updates."""
