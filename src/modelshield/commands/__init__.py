"""What `modelshield` calls. Each module's `run` takes that command's options."""
