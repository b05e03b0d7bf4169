"""Training data: questions, trajectories and the teachers that write them."""
