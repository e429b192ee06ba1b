"""What the paper never measured: how often each test is wrong, and how much data it needs."""
