"""Writing a small Outlook MSG file, as [MS-CFB] and [MS-OXMSG] lay it out."""

import struct

_END, _FREE, _TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def storage_of(properties, header):
    """The streams for some properties by number, each a text, bytes, an integer or a time as (ticks,)."""
    streams, table = {}, bytes(header)
    for number, value in properties.items():
        if isinstance(value, str | bytes):
            kind, content = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
            streams[f"__substg1.0_{number:04X}{kind:04X}"], value = content, len(content)
        else:
            kind, value = (0x03, value) if isinstance(value, int) else (0x40, value[0])
        table += struct.pack("<HHIQ", kind, number, 6, value)
    return streams | {"__properties_version1.0": table}


def compound_file(tree):
    """`tree` has a dict for each storage, and under 4,096 bytes for each stream."""
    entries, small, chains = [], bytearray(), []

    def add(name, content, sibling):
        entries.append(entry := [name, 2, sibling, _FREE, _END, 0])
        number = len(entries) - 1
        if isinstance(content, dict):
            entry[1] = 1
            for inner in content.items():
                entry[3] = add(*inner, entry[3])
        elif content:
            entry[4:] = len(chains), len(content)
            chains.extend(_chain(len(chains), content, 64))
            small.extend(content + bytes(-len(content) % 64))
        return number

    add("Root Entry", tree, _FREE)
    entries[0][1], entries[0][4:] = 5, (1, len(small))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, *rest)
        for name, kind, *rest in entries
    )
    table, starts, body = [_TABLE], [], b""
    for part in (small, struct.pack(f"<{len(chains)}I", *chains), directory):
        starts.append(len(table))
        table += _chain(len(table), part, 512)
        body += part + bytes(-len(part) % 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + body


def _chain(first, content, size):
    return [*range(first + 1, first + -(-len(content) // size)), _END]
