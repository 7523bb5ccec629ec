from shop_mcp.database import database
from shop_mcp.server import server


@server.tool()
async def notes_add(text: str) -> dict[str, int]:
    """Saves a note. Returns count, the number of notes that there now are."""
    db = await database.get()  # In a plain def: database.get_sync()
    db.execute("INSERT INTO notes (text) VALUES (?)", [text])
    return {"count": db.execute("SELECT count(*) FROM notes").fetchone()[0]}
