package org.lance.spark.core.store.vector;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.lance.spark.core.knn.collect.Collector;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.BlockSearch;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.knn.search.ChunkScorer;
import org.lance.spark.core.knn.search.ListBuffer;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Searches, for each query of a block, only the rows that have the query's key. It reads the keys
 * first, and then the vectors of the rows that some query needs. Most keys are compared exactly,
 * all in one pass. A key that many of the queries have gets a search of its own, which may use the
 * index.
 */
public final class KeySearch {
  /** A search of its own reads all the row ids of the index, so a block gets at most this many. */
  private static final int MAX_COMMON_KEYS = 16;

  /**
   * The keys of a block, numbered from 0.
   *
   * @param columns those that a row's key is made of
   * @param condition true for every row that has one of the keys
   * @param numbersOf gives the number of each row's key, or -1 if no query has it
   */
  public record Keys(
      List<int[]> queriesOfKey,
      List<ColumnPath> columns,
      Condition condition,
      Function<VectorSchemaRoot, int[]> numbersOf) {}

  /** Rows that this task has chosen. */
  private record Rows(UUID id, Roaring64NavigableMap ids) implements ChosenRows {
    Rows() {
      this(UUID.randomUUID(), new Roaring64NavigableMap());
    }

    @Override
    public void choose() {}
  }

  private final StoredVectorTable table;
  private final SearchRequest request;
  private final MemoryBudget budget;
  private final SearchContext context;

  public KeySearch(
      StoredVectorTable table, SearchRequest request, MemoryBudget budget, SearchContext context) {
    this.table = table;
    this.request = request;
    this.budget = budget;
    this.context = context;
  }

  public void search(QueryBlock block, Keys keys, Collector collector) {
    List<int[]> queries = keys.queriesOfKey();
    Map<Integer, Rows> common = new HashMap<>();
    for (int key = 0; key < queries.size(); key++) {
      if (request.index() != null && queries.get(key).length * MAX_COMMON_KEYS >= block.size()) {
        common.put(key, new Rows());
      } else {
        context.counters().add(Counter.EXACT_QUERIES, queries.get(key).length);
      }
    }
    List<FragmentSlices> slices =
        new SlicePlanner(keys.condition(), new SnapshotZones(table.snapshot()))
            .narrow(table.slices());

    Metric metric = request.ranking().metric();
    BlockSearch search = new BlockSearch(block, request.ranking(), collector, context);
    ChunkScorer scorer = new ChunkScorer(search, table, metric, context.kernel());
    ListBuffer rare =
        new ListBuffer(
            metric,
            context.kernel(),
            budget.taskBytes(),
            (key, rows) -> scorer.scoreOnce(rows, queries.get(key), rowId -> true));
    List<VectorSink> sinks = IntStream.range(0, queries.size()).mapToObj(rare::sinkOf).toList();
    NearestPlan plan = table.plan();
    for (List<FragmentSlices> piece :
        plan.cut(slices, 1, StoredSegment.MAX_SCANNED_ROWS * plan.rowBytes())) {
      RowToListMap keyOfRow =
          new RowToListMap(
              Math.toIntExact(piece.stream().mapToLong(each -> each.rows().rowCount()).sum()));
      Rows others = readKeys(piece, keys, common, keyOfRow);
      VectorSink byKey = (rowId, vector) -> sinks.get(keyOfRow.get(rowId)).accept(rowId, vector);
      if (!others.ids.isEmpty()) {
        table.among(others, piece).scan(piece, byKey.checkingLengths(search::requireDimension));
      }
    }
    rare.flush();
    search.rankCandidates();

    common.forEach(
        (key, rows) ->
            new NearestSearch(request, table.among(rows, slices), Caches.LISTS, budget, context)
                .search(block.only(queries.get(key)), collector));
  }

  /**
   * Adds each row to those of its common key. Returns the rows of the other keys, which it maps.
   */
  private Rows readKeys(
      List<FragmentSlices> slices, Keys keys, Map<Integer, Rows> common, RowToListMap keyOfRow) {
    List<ColumnPath> columns =
        Stream.concat(keys.columns().stream(), Stream.of(ColumnPath.of(Columns.ROW_ID)))
            .distinct()
            .toList();
    Rows others = new Rows();
    SliceReader.forEachBatch(
        table.snapshot(),
        new ScanSpec(columns, table.plan().filter(), RowWidth.batchRows(1)),
        slices,
        batch -> {
          context.checkCancelled().run();
          long[] ids = Longs.of(batch.getVector(Columns.ROW_ID));
          context.counters().add(Counter.KEYS_READ, ids.length);
          int[] numbers = keys.numbersOf().apply(batch);
          for (int row = 0; row < ids.length; row++) {
            if (numbers[row] >= 0 && table.isChosen().test(ids[row])) {
              common.getOrDefault(numbers[row], others).ids.addLong(ids[row]);
              keyOfRow.add(ids[row]);
              keyOfRow.assign(ids[row], numbers[row]);
            }
          }
        });
    return others;
  }
}
