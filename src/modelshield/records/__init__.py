"""The ledger, and the other rows that live on disk."""
