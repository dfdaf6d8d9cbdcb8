"""What the owner of a meter does with a model: the functions behind the commands."""
