"""The keyword index and the vectors, as arrays that are searched in memory. All of it is derived from the table.

It is kept in segments of a few thousand items, so that removing a file rewrites one segment and not the whole index.
LanceDB's own indexes can only be rewritten whole, which takes most of a minute at 200,000 items.
"""
