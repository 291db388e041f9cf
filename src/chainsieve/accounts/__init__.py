"""Account features and the account scorer."""
