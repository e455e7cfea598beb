package org.lance.spark.join.split;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.collect.WithinPages;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.knn.search.VectorTable;

/**
 * Merges what the groups have found for a task's left rows. The results and the left rows both come
 * in the order of their query ids.
 */
public final class PartialResults {
  static final StructType SCHEMA =
      StructType.fromDDL(
          "query_high BIGINT, query_low BIGINT, group INT, keys ARRAY<DOUBLE>, row_ids"
              + " ARRAY<BIGINT>");

  private static final int GROUP = 2;
  private static final int KEYS = 3;
  private static final int ROW_IDS = 4;

  /**
   * A query with more rows than this within the bound is searched again locally, a page at a time.
   * It is more than any k.
   */
  static final int MAX_ROWS_WITHIN = 1 << 17;

  private final Peeking results;
  private final SearchRequest request;
  private final VectorTable table;
  private final NearestSearch local;

  // The last query and its result, which the next left row needs too if it has an equal vector.
  private @Nullable QueryId lastId;
  private Optional<Neighbours> last = Optional.empty();

  /**
   * Creates a merger. {@code local} searches for the queries to which the groups gave too few rows.
   */
  public PartialResults(
      Iterator<InternalRow> results,
      SearchRequest request,
      VectorTable table,
      NearestSearch local) {
    this.results = new Peeking(results);
    this.request = request;
    this.table = table;
    this.local = local;
  }

  static InternalRow rowOf(QueryId id, int group, Neighbours found, int query) {
    double[] keys = new double[Math.min(found.count(query), MAX_ROWS_WITHIN + 1)];
    long[] rowIds = new long[keys.length];
    Arrays.setAll(keys, rank -> found.key(query, rank));
    Arrays.setAll(rowIds, rank -> found.rowId(query, rank));
    return new GenericInternalRow(
        new Object[] {
          id.high(),
          id.low(),
          group,
          UnsafeArrayData.fromPrimitiveArray(keys),
          UnsafeArrayData.fromPrimitiveArray(rowIds)
        });
  }

  /**
   * Returns the neighbours of the next block, whose rows have their query ids at {@code idOrdinal}.
   */
  public Neighbours of(List<UnsafeRow> rows, int idOrdinal, QueryBlock queries) {
    NearestK found = new NearestK(queries.size(), request.limit());
    IntStream.Builder unfinished = IntStream.builder();
    for (int query : queries.present()) {
      Optional<Neighbours> merged =
          resultOf(QueryId.at(rows.get(query), idOrdinal)).filter(this::isComplete);
      if (merged.isPresent()) {
        found.collectAll(query, merged.get(), 0);
      } else {
        unfinished.add(query);
      }
    }
    int[] again = unfinished.build().toArray();
    // Beside an index, this is also the only check of the queries' lengths.
    if (again.length > 0 || request.index() != null) {
      Neighbours searched = local.search(queries.select(again));
      IntStream.range(0, again.length).forEach(i -> found.collectAll(again[i], searched, i));
    }
    return found.finish();
  }

  private boolean isComplete(Neighbours merged) {
    return merged.count(0) == request.k()
        || request.limit().isBounded()
        || request.index() == null
        || table.qualifyingRows() <= request.k();
  }

  /** Like {@link #of}, for all the rows within a bound. */
  public MatchPage.Source pagesOf(
      List<UnsafeRow> rows, int idOrdinal, QueryBlock queries, long maxBytes) {
    if (request.index() != null) {
      local.search(queries.select(new int[0]));
    }
    return new MergedPages(
        queries,
        query -> resultOf(QueryId.at(rows.get(query), idOrdinal)),
        (first, end) ->
            new WithinPages(
                first,
                end,
                request.limit().maxKey(),
                maxBytes,
                (some, collector) -> local.search(queries.select(some), collector)));
  }

  /** Returns empty if no group has searched for the query, or if it has too many rows to keep. */
  private Optional<Neighbours> resultOf(QueryId id) {
    if (!id.equals(lastId)) {
      lastId = id;
      last = request.limit().keepsAll() ? allRows(id) : nearestRows(id);
    }
    return last;
  }

  // Both allow for a group that has searched for the query twice.

  private Optional<Neighbours> nearestRows(QueryId id) {
    NearestK merged = new NearestK(1, request.limit());
    Set<Integer> groups = new HashSet<>();
    for (InternalRow result; (result = nextResult(id)) != null; ) {
      if (groups.add(result.getInt(GROUP))) {
        forEachRow(result, (rowId, key) -> merged.collect(0, key, rowId));
      }
    }
    return groups.isEmpty() ? Optional.empty() : Optional.of(merged.finish());
  }

  private Optional<Neighbours> allRows(QueryId id) {
    Map<Long, Double> keys = new LinkedHashMap<>();
    boolean searched = false;
    for (InternalRow result;
        keys.size() <= MAX_ROWS_WITHIN && (result = nextResult(id)) != null; ) {
      forEachRow(result, keys::put);
      searched = true;
    }
    if (!searched || keys.size() > MAX_ROWS_WITHIN) {
      return Optional.empty();
    }
    Neighbours.Builder all = new Neighbours.Builder();
    keys.forEach((rowId, key) -> all.add(key, rowId));
    all.endQuery();
    return Optional.of(all.build());
  }

  private @Nullable InternalRow nextResult(QueryId id) {
    while (results.hasNext() && QueryId.at(results.peek(), 0).compareTo(id) <= 0) {
      InternalRow result = results.next();
      if (QueryId.at(result, 0).equals(id)) {
        return result;
      }
    }
    return null;
  }

  private static void forEachRow(InternalRow result, BiConsumer<Long, Double> idAndKey) {
    ArrayData keys = result.getArray(KEYS);
    ArrayData rowIds = result.getArray(ROW_IDS);
    for (int rank = 0; rank < keys.numElements(); rank++) {
      idAndKey.accept(rowIds.getLong(rank), keys.getDouble(rank));
    }
  }
}
