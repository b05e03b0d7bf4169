"""What the web app shows and keeps: the tree of files, the reader's pages, conversations and topics' titles."""
