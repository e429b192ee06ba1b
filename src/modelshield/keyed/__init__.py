"""What keyed watermarks share: secret keys, randomness drawn from them, and exact null tails."""
