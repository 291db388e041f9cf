"""Running calls on the node without sending them."""
