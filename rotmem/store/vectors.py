"""Which embedder made the stored vectors, and changing it."""

from rotmem.errors import DatabaseDown
from rotmem.store.database import Session


def embedder(session: Session) -> str | None:
    name: str | None = session.value("SELECT name FROM embedder WHERE single")
    return name


def require_embedder(session: Session, name: str) -> None:
    """Vectors of two embedders must never meet. In a transaction this holds until it ends."""
    if (stored := embedder(session)) != name:
        raise DatabaseDown(
            f"The memory now uses the embedder {stored}, not {name}: try again, "
            "and if another daemon changed it, restart this one."
        )


def adopt_embedder(session: Session, name: str, dimensions: int) -> None:
    """Drops every vector, in all namespaces, and queues every active trace to be embedded again."""
    if embedder(session) == name:
        return
    session.run("LOCK TABLE embedder")  # waits for every transaction that has required the old one
    if embedder(session) == name:  # another daemon was first
        return
    session.run("TRUNCATE problems, steps, edges")
    for table in ("problems", "steps"):
        session.run(f"ALTER TABLE {table} ALTER embedding TYPE halfvec({dimensions:d})")
    session.run("UPDATE sizes SET count = 0 WHERE name IN ('steps', 'edges')")
    session.run(
        """INSERT INTO work (namespace, kind, key)
        SELECT namespace, 'index', id FROM traces WHERE state = 'active'"""
    )
    session.run(
        """INSERT INTO embedder (name) VALUES (%(name)s)
        ON CONFLICT (single) DO UPDATE SET name = excluded.name""",
        name=name,
    )
