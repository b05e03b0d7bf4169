"""Speaking to model servers: the connection, and the two chat APIs."""
