package org.lance.spark.core.store.index;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.lance.index.Index;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;

/**
 * Runs, in one task, one of the calls with which Lance indexes a table and commits. Such a call
 * cannot be divided, and does no harm if Spark runs it twice.
 */
record WholeBuild(TaskRunner runner, Snapshot table, String name) {
  interface Work extends Serializable {
    TableRef commit(Snapshot table);
  }

  TableRef run(String verb, Work work, Optional<Training> training) {
    TableRef base = table.ref();
    TaskRunner.Task<Serializable> task =
        () -> {
          try {
            return base.read(work::commit);
          } catch (StoreException e) {
            // Thrown again on the driver, since its type decides whether the commit is retried.
            return e;
          }
        };
    Serializable outcome =
        runner
            .run(SegmentBuild.describeJob(verb, name, table), Serializable.class, List.of(task))
            .get(0);
    if (outcome instanceof StoreException failure) {
      throw failure;
    }
    TableRef built = (TableRef) outcome;
    return training.map(known -> built.read(committed -> note(known, committed))).orElse(built);
  }

  /** Lance takes no hints for an index that it commits, so they need a commit of their own. */
  private TableRef note(Training training, Snapshot committed) {
    List<IndexSegment> index = Indexes.segmentsOf(committed, name);
    if (Training.of(index).isPresent()) {
      return committed.ref();
    }
    UUID last = index.get(index.size() - 1).uuid();
    Index segment =
        committed.lanceIndexes().stream()
            .filter(each -> each.uuid().equals(last))
            .findAny()
            .orElseThrow();
    Index noted =
        new BuiltSegment(segment)
            .describe(
                name,
                segment.datasetVersion(),
                Optional.of(
                    training.completedBy(
                        List.of(ListFileSummary.ofNewSegment(committed.location(), last)))));
    try {
      return Commit.changingIndexes(committed.ref(), List.of(noted), List.of(segment)).send();
    } catch (StoreException.Conflict overtaken) {
      // The index is complete without the hint.
      return committed.ref();
    }
  }
}
