# The evaluate stage.
