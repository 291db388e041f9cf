"""What the service knows of addresses, from its store, node and explorer."""
