"""Tables for SQL: typing their columns as files are indexed, and running queries over them."""
