# The compare stage.
