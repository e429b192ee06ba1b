# The ownership stage.
