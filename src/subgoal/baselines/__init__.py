"""The methods that the paper compares with. Each is a file here, and an entry in `catalogue.METHODS`."""
