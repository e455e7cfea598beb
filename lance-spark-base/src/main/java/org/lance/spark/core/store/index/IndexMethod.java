package org.lance.spark.core.store.index;

import java.util.Locale;
import org.lance.index.IndexType;

/** The kinds of index that the connector builds. */
public enum IndexMethod {
  ZONEMAP(IndexType.ZONEMAP),
  BTREE(IndexType.BTREE),
  BITMAP(IndexType.BITMAP),
  LABEL_LIST(IndexType.LABEL_LIST),
  NGRAM(IndexType.NGRAM),
  BLOOMFILTER(IndexType.BLOOM_FILTER),
  FTS(IndexType.INVERTED),
  /** Another name for {@link #FTS}. */
  INVERTED(IndexType.INVERTED),
  IVF_FLAT(IndexType.IVF_FLAT),
  IVF_PQ(IndexType.IVF_PQ),
  IVF_SQ(IndexType.IVF_SQ),
  IVF_RQ(IndexType.IVF_RQ),
  IVF_HNSW_SQ(IndexType.IVF_HNSW_SQ),
  IVF_HNSW_PQ(IndexType.IVF_HNSW_PQ);

  final IndexType type;

  IndexMethod(IndexType type) {
    this.type = type;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean hasPqCodes() {
    return this == IVF_PQ || this == IVF_HNSW_PQ;
  }

  boolean hasSqCodes() {
    return this == IVF_SQ || this == IVF_HNSW_SQ;
  }

  boolean hasGraph() {
    return this == IVF_HNSW_PQ || this == IVF_HNSW_SQ;
  }
}
