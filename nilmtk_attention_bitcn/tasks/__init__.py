"""What the commands do, as functions. Only training and export start Keras."""
