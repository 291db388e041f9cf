"""The one verdict on an address, from its history, code, lists and exposure."""
