package org.lance.spark.core.knn.split;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.lance.spark.core.knn.collect.Collector;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.BlockSearch;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.PackedRows;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.RowPacker;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.knn.search.ChunkScorer;
import org.lance.spark.core.knn.search.Clustering;
import org.lance.spark.core.knn.search.HeldList;
import org.lance.spark.core.knn.search.IvfSegment;
import org.lance.spark.core.knn.search.ListPart;
import org.lance.spark.core.knn.search.ListVisits;
import org.lance.spark.core.knn.search.VectorTable;

/**
 * Searches one group for the queries that were sent to it, a block at a time. It reads a list when
 * a query first needs it, and keeps it for the later blocks.
 */
public final class GroupSearch {
  /** Streams the qualifying rows of some of a group's lists. A group of slices is a single list. */
  private interface Source {
    void load(Set<Integer> lists, IntFunction<VectorSink> sinkOfList);
  }

  private final SearchRequest request;
  private final VectorTable table;
  private final SearchContext context;
  private final Map<Integer, Long> rowsOfList = new HashMap<>();
  private final Map<Integer, HeldList> held = new HashMap<>();
  private final Set<Integer> lengths = new HashSet<>();
  private final Source source;
  private final int listCount;
  private boolean holdsRows;

  /**
   * Prepares a search.
   *
   * @param fits whether the task has the memory for the group. If not, each block reads it again
   */
  public GroupSearch(
      Group group, SearchRequest request, VectorTable table, boolean fits, SearchContext context) {
    this.request = request;
    this.table = table;
    this.context = context;
    this.holdsRows = fits;
    if (group instanceof Group.OfLists lists) {
      Clustering clustering = table.clusterings().get(lists.clustering());
      long[] sizes = clustering.sizes();
      lists.parts().forEach(part -> rowsOfList.put(part.list(), sizes[part.list()] / part.parts()));
      this.listCount = clustering.lists();
      this.source =
          (wanted, sinks) ->
              load(
                  clustering,
                  lists.parts().stream().filter(part -> wanted.contains(part.list())).toList(),
                  sinks);
    } else {
      rowsOfList.put(0, group.rows());
      this.listCount = 1;
      this.source =
          (wanted, sinks) -> table.scan(((Group.OfSlices) group).slices(), sinks.apply(0));
    }
  }

  /**
   * Takes all the group's rows from a stream that can be read only once, instead of from the index.
   */
  public void receive(Consumer<IntFunction<VectorSink>> rows) {
    holdsRows = true;
    hold(rowsOfList.keySet(), (lists, sinks) -> rows.accept(sinks), length -> {});
  }

  /** Returns each query's k nearest rows in the group, among the lists that it came for. */
  public Neighbours search(QueryBlock block, List<int[]> listsOfQuery) {
    NearestK found = new NearestK(block.size(), request.limit());
    search(block, listsOfQuery, found);
    return found.finish();
  }

  public void search(QueryBlock block, List<int[]> listsOfQuery, Collector found) {
    BlockSearch search = new BlockSearch(block, request.ranking(), found, context);
    ChunkScorer scorer =
        new ChunkScorer(search, table, request.ranking().metric(), context.kernel());
    ListVisits visits = new ListVisits(listCount);
    Arrays.stream(block.present()).forEach(query -> visits.add(query, listsOfQuery.get(query)));
    // A query with a null element visits no list, but its length is checked against theirs.
    Set<Integer> wanted =
        listsOfQuery.stream().flatMapToInt(IntStream::of).boxed().collect(toSet());
    lengths.forEach(search::requireDimension);
    if (holdsRows) {
      hold(
          wanted.stream().filter(list -> !held.containsKey(list)).collect(toSet()),
          source,
          search::requireDimension);
      wanted.forEach(
          list ->
              scorer.score(requireNonNull(held.get(list)), visits.firstTo(list), rowId -> true));
      wanted.forEach(
          list ->
              scorer.score(requireNonNull(held.get(list)), visits.laterTo(list), rowId -> true));
    } else {
      for (int list : wanted) {
        scorer.scoreScan(
            sink -> source.load(Set.of(list), only -> sink),
            requireNonNull(rowsOfList.get(list)),
            visits.allTo(list));
      }
      context.counters().add(Counter.LISTS_VISITED, wanted.size());
    }
    search.rankCandidates();
  }

  private void hold(Set<Integer> lists, Source from, IntConsumer checkLength) {
    if (lists.isEmpty()) {
      return;
    }
    context.counters().add(Counter.LISTS_VISITED, lists.size());
    List<RowPacker> packers = new ArrayList<>();
    VectorSink[] sinks = new VectorSink[listCount];
    for (int list : lists) {
      List<PackedRows> chunks = new ArrayList<>();
      held.put(list, new HeldList(chunks, true));
      RowPacker packer =
          new RowPacker(
              request.ranking().metric(),
              context.kernel(),
              requireNonNull(rowsOfList.get(list)),
              chunks::add);
      packers.add(packer);
      sinks[list] = packer.checkingLengths(checkLength.andThen(lengths::add));
    }
    from.load(lists, list -> sinks[list]);
    packers.forEach(RowPacker::flush);
  }

  private static void load(
      Clustering clustering, List<ListPart> parts, IntFunction<VectorSink> sinks) {
    for (IvfSegment segment : clustering.segments()) {
      LongPredicate qualifying = segment.qualifying();
      segment.load(
          parts,
          list ->
              (rowId, vector) -> {
                if (qualifying.test(rowId)) {
                  sinks.apply(list).accept(rowId, vector);
                }
              });
    }
  }
}
