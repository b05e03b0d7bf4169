"""Tables: finding them in rows of cells, and reading CSV files and workbooks."""
