"""Workbook formats. Each gives its sheets, with every cell as it is shown."""
