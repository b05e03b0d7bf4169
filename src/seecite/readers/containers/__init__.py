"""Files that hold other files: mail, ZIP archives and PDFs with attachments."""
