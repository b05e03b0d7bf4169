"""What a library keeps on disk or in a bucket, and how it is read and written."""

import os

# Lance reads this when it is imported; otherwise it reports routine events on standard error.
os.environ.setdefault("LANCEDB_LOG", "error")
