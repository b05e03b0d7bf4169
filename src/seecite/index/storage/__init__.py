"""What a library keeps on disk or in a bucket, and how it is read and written."""

import os

from seecite.runtime.imports import defer_package

# Lance reads this when it is imported; otherwise it reports routine events on standard error.
os.environ.setdefault("LANCEDB_LOG", "error")
# LanceDB wants only the data types of this client for remote catalogues. The rest takes most of a second to import.
defer_package("lance_namespace_urllib3_client")
