"""Writes a CSV of orders, indexes it, and totals a column.

Usage: long_csv.py WORK MEGABYTES
"""

import random
import sys
import time
from decimal import Decimal
from pathlib import Path

from measure import cost_of_seecite

from seecite import Library

WORDS = ["bolt", "washer", "hinge", "bracket", "valve", "gasket", "spring", "pulley", "cable", "clamp"]


def main(work: Path, megabytes: float) -> None:
    work.mkdir(parents=True, exist_ok=True)
    rng, cents, number = random.Random(0), 0, 0
    with (path := work / "orders.csv").open("w") as file:
        written = file.write("Order,Day,Customer,Region,Item,Units,Amount,Note\n")
        while written < megabytes * 10**6:
            number, cents = number + 1, cents + (amount := rng.randrange(10**7))
            day, note = f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", " ".join(rng.choices(WORDS, k=4))
            fields = f"N{number},{day},Customer {rng.randrange(5000)},Region {rng.randrange(9)},{rng.choice(WORDS)}"
            written += file.write(f"{fields},{rng.randint(1, 99)},{amount / 100:.2f},{note}\n")
    cost, library = cost_of_seecite("index", path, "--library", work / "library"), Library(work / "library")
    print(f"{number} rows, {library.status().library_bytes / 1e6:.0f} MB of library, indexed in {cost}")
    for attempt in ("cold", "warm"):
        started = time.perf_counter()
        is_right = library.query("SELECT sum(amount) FROM orders").rows == [(Decimal(cents) / 100,)]
        print(f"total, {attempt}: {time.perf_counter() - started:.2f} s, {'right' if is_right else 'WRONG'}")
    print("the last row is the best hit:", f"N{number} " in library.search(f"N{number}")[0].text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
