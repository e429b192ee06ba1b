"""Fine-tuning a student with TRL."""
