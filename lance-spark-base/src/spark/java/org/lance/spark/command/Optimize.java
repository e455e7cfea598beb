package org.lance.spark.command;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.index.IndexRefresh;
import org.lance.spark.core.store.maintenance.Compactor;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.TableFolder;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.write.AutomaticZonemaps;
import org.lance.spark.write.FragmentJob;
import org.lance.spark.write.WriteTarget;
import org.slf4j.LoggerFactory;

/** {@code OPTIMIZE}. Each step is a commit that leaves the table's rows as they were. */
record Optimize(NamedOptions options) implements Statement {
  private static final String TARGET_ROWS = "target_rows_per_fragment";
  private static final String GROUP_ROWS = "max_rows_per_group";
  private static final String FILE_BYTES = "max_bytes_per_file";
  private static final String MATERIALIZE = "materialize_deletions";
  private static final String THRESHOLD = "materialize_deletions_threshold";
  private static final String SORT = "sort";
  private static final String THREADS = "num_threads";
  private static final String BATCH_ROWS = "batch_size";
  private static final String DEFER_REMAP = "defer_index_remap";
  private static final String SOURCE_FRAGMENTS = "max_source_fragments";

  @Override
  public String columns() {
    return "fragments_removed BIGINT, fragments_added BIGINT, files_removed BIGINT, files_added"
        + " BIGINT";
  }

  @Override
  public List<Row> run(NamedTable table) {
    TableMetadata metadata = table.metadata();
    Compactor compactor = compactor(metadata.layout());
    boolean sorts = options.flag(SORT, false);
    if (sorts && metadata.layout().order().isEmpty()) {
      throw new IllegalArgumentException(
          table.name()
              + " has no order to sort by. First set its property "
              + TableProperties.SORT_COLUMNS
              + ".");
    }
    IndexRefresh indexes = new IndexRefresh(table.indexBuilder());
    NewerFeatures.requireWritable(table.snapshot());
    Compactor.warnOfBlockingIndexes(table.snapshot());
    if (options.flag(DEFER_REMAP, false)) {
      LoggerFactory.getLogger(Optimize.class)
          .warn(
              "OPTIMIZE remaps the indexes at once. {} is unsafe: with it, Lance 7 can give wrong"
                  + " rows.",
              DEFER_REMAP);
    }
    // Refreshes the zonemaps first: they give each fragment's partition key, and another writer may
    // have added fragments that they do not cover.
    TableRef current = AutomaticZonemaps.refresh(metadata, table.snapshot().ref());

    Compactor.Result rewritten =
        current.read(base -> rewrite(table.jobs(), metadata.at(base), base, compactor, sorts));
    if (!rewritten.counts().equals(Compactor.Counts.NONE)) {
      current = indexes.runAll(rewritten.table());
    }
    current = indexes.joinSegments(current, current.read(compactor::indexesToJoin));
    Compactor rest = compactor.after(rewritten.counts());
    Compactor.Result merged = current.read(base -> rest.merge(base, table.jobs()));
    // Lance does not carry zones over to the merged fragments.
    indexes.runZoned(merged.table());
    Compactor.Counts all = rewritten.counts().plus(merged.counts());
    if (!all.equals(Compactor.Counts.NONE)) {
      // The rows have new addresses.
      CachedResults.refresh(current.location());
    }
    return List.of(
        RowFactory.create(
            all.fragmentsRemoved(), all.fragmentsAdded(), all.filesRemoved(), all.filesAdded()));
  }

  private Compactor compactor(TableLayout layout) {
    options.requireKnown(
        "OPTIMIZE",
        List.of(
            TARGET_ROWS,
            GROUP_ROWS,
            FILE_BYTES,
            MATERIALIZE,
            THRESHOLD,
            THREADS,
            BATCH_ROWS,
            DEFER_REMAP,
            SOURCE_FRAGMENTS,
            SORT));
    // Only checked, since Spark's tasks do the work.
    options.get(THREADS, Options::positiveInt);
    WriteSpec.FileLimits defaults = WriteSpec.FileLimits.DEFAULT;
    double threshold = options.get(THRESHOLD, Options::fraction).orElse(0.1);
    return new Compactor(
            layout,
            new WriteSpec.FileLimits(
                options.get(TARGET_ROWS, Options::positiveInt).orElse(defaults.rowsPerFile()),
                options.get(GROUP_ROWS, Options::positiveInt).orElse(defaults.rowsPerGroup()),
                options.get(FILE_BYTES, Options::positiveLong).orElse(defaults.bytesPerFile())),
            options.flag(MATERIALIZE, true) ? threshold : 1)
        .bounded(
            options.get(BATCH_ROWS, Options::positiveInt).orElse(Integer.MAX_VALUE),
            options.get(SOURCE_FRAGMENTS, Options::positiveLong).orElse(Long.MAX_VALUE));
  }

  /** Rewrites, in a Spark job, the fragments that Lance's compaction cannot handle. */
  private static Compactor.Result rewrite(
      SparkJobs jobs, TableMetadata metadata, Snapshot base, Compactor compactor, boolean sorts) {
    List<FragmentInfo> fragments = compactor.fragmentsToRewrite(base, sorts);
    if (fragments.isEmpty()) {
      return new Compactor.Result(base.ref(), Compactor.Counts.NONE);
    }
    WrittenFragments written =
        jobs.describing(
            "Rewriting fragments of " + base.location(),
            () ->
                FragmentJob.run(
                    jobs.read(base.ref(), fragments),
                    fragments.stream().mapToLong(FragmentInfo::liveRows).sum(),
                    WriteTarget.appending(metadata, base.ref()),
                    compactor.limits()));
    if (!sorts && !compactor.improves(base, fragments, written)) {
      TableFolder.discard(base.location(), written);
      return new Compactor.Result(base.ref(), Compactor.Counts.NONE);
    }
    return Compactor.replace(base, fragments, written);
  }
}
