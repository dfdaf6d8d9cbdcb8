"""Training, prediction and saving, on plain pandas objects."""
