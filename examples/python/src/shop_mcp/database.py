import sqlite3
from collections.abc import Iterator

from shop_mcp.mcp_support import asset_path, data_path, define_service


@define_service
def database() -> Iterator[sqlite3.Connection]:
    # A plain def runs in whichever thread is free.
    db = sqlite3.connect(data_path("notes.db"), check_same_thread=False, isolation_level=None)
    (applied,) = db.execute("PRAGMA user_version").fetchone()
    files = sorted(asset_path("migrations").glob("*.sql"))
    for number, file in enumerate(files[applied:], applied + 1):
        db.executescript(f"BEGIN; {file.read_text()}; PRAGMA user_version = {number}; COMMIT")
    yield db
    db.close()
