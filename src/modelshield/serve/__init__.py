"""The proxy that marks and records what an OpenAI-compatible endpoint answers."""
