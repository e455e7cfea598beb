package org.lance.spark.core.knn.score;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.lance.spark.core.knn.collect.NearestK;

/** The query vectors that are searched together, numbered in the order in which they are added. */
public final class QueryBlock {
  private static final float[] NO_VECTOR = {};

  private final List<float[]> vectors = new ArrayList<>();
  private final BitSet present = new BitSet();
  private final Set<Integer> lengths = new TreeSet<>();
  private double[] norms = new double[16];

  public static QueryBlock of(List<float[]> vectors) {
    QueryBlock block = new QueryBlock();
    vectors.forEach(block::add);
    return block;
  }

  /** Returns the bytes of memory that a search needs for one query. */
  public static long bytesPerQuery(int dimension, int k) {
    return 128
        + Candidates.BYTES_PER_QUERY
        + (long) (PrincipalAxes.MEMORY_FACTOR * dimension * Float.BYTES)
        + NearestK.bytesPerQuery(k);
  }

  public void add(float[] vector) {
    if (vectors.size() >= norms.length) {
      norms = Arrays.copyOf(norms, 2 * vectors.size());
    }
    norms[vectors.size()] = Metric.norm(vector);
    present.set(vectors.size());
    vectors.add(vector);
    lengths.add(vector.length);
  }

  /** Adds a null query, which matches nothing. */
  public void addNull() {
    vectors.add(NO_VECTOR);
  }

  /** Adds a query with a null element. It matches nothing, but its length is still validated. */
  public void addIncomplete(int length) {
    addNull();
    lengths.add(length);
  }

  /** Returns a block of some of the queries. It validates the lengths of them all. */
  public QueryBlock select(int[] queries) {
    QueryBlock selected = new QueryBlock();
    selected.norms = new double[Math.max(1, queries.length)];
    for (int i = 0; i < queries.length; i++) {
      selected.vectors.add(vector(queries[i]));
      selected.norms[i] = isPresent(queries[i]) ? norms[queries[i]] : 0;
      selected.present.set(i, isPresent(queries[i]));
    }
    selected.lengths.addAll(lengths);
    return selected;
  }

  /** Returns this block with the same numbers, in which all other queries are null. */
  public QueryBlock only(int[] queries) {
    QueryBlock all = select(IntStream.range(0, size()).toArray());
    all.present.clear();
    Arrays.stream(queries).filter(this::isPresent).forEach(all.present::set);
    return all;
  }

  public boolean isPresent(int query) {
    return present.get(query);
  }

  public int size() {
    return vectors.size();
  }

  public float[] vector(int query) {
    return vectors.get(query);
  }

  /** Returns the norm of a query that has a vector. */
  public double norm(int query) {
    return norms[query];
  }

  /** Returns the query normalized to unit length, or unchanged if it is a zero vector. */
  public float[] normalized(int query) {
    return norms[query] > 0 ? Metric.times(vector(query), 1 / norms[query]) : vector(query);
  }

  /** The numbers of the queries that have a vector. */
  public int[] present() {
    return present.stream().toArray();
  }

  /** The numbers of the queries that an index of vectors of this length can be searched for. */
  public int[] searchable(Metric metric, int dimension) {
    return present.stream()
        .filter(query -> vector(query).length == dimension && !metric.isUnscorable(norms[query]))
        .toArray();
  }

  public Set<Integer> lengths() {
    return lengths;
  }
}
