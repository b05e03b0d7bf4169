"""The tools that read a library. The agent, the Python API and the servers all go through these."""
