"""Running on this machine or a cluster: devices, model files, quantisation, cores and processes."""
