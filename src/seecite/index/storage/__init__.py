"""What a library keeps on disk or in a bucket, and how it is read and written."""
