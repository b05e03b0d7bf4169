"""The loop that searches, reads, answers and checks."""
