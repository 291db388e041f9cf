"""Messages that a wallet signs: EIP-712 typed data, and plain text."""
