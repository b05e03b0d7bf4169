"""What a PDF holds, as PDFium gives it: letters, graphics, annotations and metadata."""
