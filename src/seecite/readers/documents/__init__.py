"""Documents whose text flows: what all their readers share, and the readers of web pages and e-books."""
