"""The agent: one loop that takes actions, records evidence, answers and checks the answer."""
