"""What the rules call. Each module's `run` reads files, calls the core, writes files."""
