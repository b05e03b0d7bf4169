"""Pages: PDFs, scans and the words in pictures."""
