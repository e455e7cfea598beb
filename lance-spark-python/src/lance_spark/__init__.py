"""Vector search, text search and deduplication on Lance tables, from PySpark.

Every call is SQL or DataFrame operations, so it works alike on a classic session and over Connect.
"""

from lance_spark._search import hybrid_search, search, vector_search
from lance_spark._session import configure
from lance_spark._vectors import duplicates, nearest_join, with_vector

__all__ = [
    "configure",
    "duplicates",
    "hybrid_search",
    "nearest_join",
    "search",
    "vector_search",
    "with_vector",
]
