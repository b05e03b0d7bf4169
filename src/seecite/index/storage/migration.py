"""Bringing a library of an earlier format up to date. Only a writer does so; until then it is read as it is.

Format 2 added columns to format 1, and they are null in its rows. The table is written anew in one commit, since
that is the only way to change its recorded version, so a kill leaves either the old table or the new.
"""

import pyarrow as pa

from seecite.index.storage import rows
from seecite.index.storage.table import Table


def migrate(table: Table) -> None:
    old = table.schema
    manifest = rows.Manifest.of(old)
    widths = (old.field(name).type.list_size for name in ("text_vector", "picture_vector"))
    schema = rows.schema(manifest.text_encoder, manifest.picture_encoder, *widths)
    batches = (batch.cast(schema) for batch in table.batches("true", schema.names))
    table.overwrite(pa.RecordBatchReader.from_batches(schema, (part for each in batches for part in each.to_batches())))
