"""Language models: the catalogue, downloads, devices, precision, and the store of loaded ones."""
