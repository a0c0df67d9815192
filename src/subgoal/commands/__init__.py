"""A file or folder for each verb, with its Python function and its flags."""
