"""What code does, worked out from its bytes."""
