"""The papers' agents and their baselines, to compare the product's agent with."""
