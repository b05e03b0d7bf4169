"""What a question asks for, and what a line of a form is, by small classifiers that benchmarks/ can fit again."""
