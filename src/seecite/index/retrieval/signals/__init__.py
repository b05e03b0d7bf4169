"""What ranks an item besides its channels: its file, its headings and exact matches. And how relevant it is."""
