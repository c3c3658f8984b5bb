"""``hypertraj cache``: inspect and clear the cached embeddings."""

from typing import Annotated

import typer


def run_cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the entries.")] = False,
) -> None:
    """Show where embeddings are kept, and how many.

    HYPERTRAJ_CACHE sets the directory, and HYPERTRAJ_CACHE_GB the size limit, above which the least
    recently used entries are deleted.
    """
    from hypertraj.tracking.cache import EmbeddingCache

    cache = EmbeddingCache.from_home()
    entries = cache.list_entries()
    megabytes = sum(entry.size for entry in entries) / 1e6
    message = f"{cache.directory}: {len(entries):,} embeddings, {megabytes:,.1f} MB"
    message += f" of at most {cache.max_bytes / 1e9:g} GB"
    if clear:
        cache.clear()
        message += ", deleted"
    typer.echo(message)
